import { lstat } from "node:fs/promises";
import { join } from "node:path";
import { SandboxError } from "../../base/errors.js";
import { sha256 } from "../../base/hash.js";
import { branchOf } from "../../git/names.js";
import { HANDOVER, MOUNT_TOOLS, WORKSPACE } from "../../wire/paths.js";
import { type ContainerSpec, type Mount, workMounts } from "../containers.js";
import type { Identity, MountedTree, SandboxSpec } from "../spec.js";
import type { DockerClient } from "./client/connection.js";
import { createContainer, findContainer, removeContainer, startContainer, stopContainer } from "./client/containers.js";
import { runExec } from "./client/exec.js";
import { createVolume, type Volume } from "./client/volumes.js";
import { createOptions } from "./create-options.js";
import { LABEL, partLabels, partName } from "./labels.js";

// The containers and volumes that --mount adds.

/** `owner` is UID:GID as the engine sees the tree, and `mounts` are those of the agent's container. */
export type TreeMounts = { owner: string; mounts: Mount[] };

const LIMITS = { memory: 4 * 2 ** 30, pids: 256 };
const GRACE_SECONDS = 60;

/** Makes the volumes that hide parts of the tree, and gives all the sandbox's volumes to the tree's owner. */
export async function prepareTree(
  client: DockerClient,
  { identity, agent }: SandboxSpec,
  tree: MountedTree,
): Promise<TreeMounts> {
  await stopPublisher(client, identity);
  const mounts = workMounts(tree.path);
  for (const folder of [...tree.folders, ...tree.submodules]) {
    const isSubmodule = tree.submodules.includes(folder);
    const hash = sha256(folder).slice(0, 12);
    const volume = `cover-${isSubmodule ? "submodule-" : ""}${hash}`;
    await createVolume(client, partName(identity, volume), {
      ...partLabels(identity, volume),
      [LABEL.image]: agent.image,
      ...(isSubmodule && { [LABEL.submodule]: folder }),
    });
    mounts.push({ volume, path: `${WORKSPACE}/${folder}`, startsEmpty: true });
  }
  if (tree.envFile) mounts.push({ hostPath: tree.envFile, path: `${WORKSPACE}/.env` });

  const name = await replaceContainer(client, identity, "fitter", {
    image: agent.image,
    command: ["sleep", "3600"],
    capabilities: ["CHOWN", "DAC_OVERRIDE", "FOWNER"],
    mounts: mounts.map((mount) => ({ ...mount, readOnly: false })),
  });
  try {
    await startContainer(client, name);
    const hidden = mounts.map(({ path }) => path).filter((path) => path.startsWith(`${WORKSPACE}/`));
    const { code, stdout, stderr } = await runExec(client, name, { argv: [`${MOUNT_TOOLS}/prepare`, ...hidden] });
    if (code !== 0) throw new SandboxError("cannot make the working tree ready for the agent", { detail: stderr });
    return { owner: stdout.trim(), mounts };
  } finally {
    await removeContainer(client, name);
  }
}

/** Starts the one container that has the host's .git. It passes the sandbox's commits on, whoever is watching. */
export async function startPublisher(
  client: DockerClient,
  { identity, agent, tree }: SandboxSpec,
  { branch, base, head }: { branch: string; base: string; head: string },
): Promise<void> {
  const owner = (await findContainer(client, partName(identity, "agent")))?.labels[LABEL.owner];
  if (!tree || !owner) throw new SandboxError(`${identity.name} does not mount a working tree`);
  const name = await replaceContainer(client, identity, "publisher", {
    image: agent.image,
    user: owner,
    command: ["env", "HOME=/nonexistent", `${MOUNT_TOOLS}/publish`, branchOf(identity.name), branch, base, head],
    capabilities: [],
    mounts: [
      { hostPath: tree.gitDir, path: "/host-git" },
      { volume: "workspace", path: "/sandbox-git", startsEmpty: true, readOnly: true },
      { volume: "handover", path: HANDOVER, startsEmpty: true },
    ],
  });
  await startContainer(client, name);
}

/** It gets time to finish, since a kill could leave a lock in the user's repository. */
export function stopPublisher(client: DockerClient, id: Identity): Promise<void> {
  return stopContainer(client, partName(id, "publisher"), GRACE_SECONDS);
}

/** The sandbox's own checkouts of submodules, which may hold work. The engine must not remake a folder that is gone. */
export async function submoduleMounts(volumes: Volume[], tree: string): Promise<Mount[]> {
  const mounts: Mount[] = [];
  for (const { [LABEL.submodule]: path, [LABEL.part]: volume } of volumes.map(({ labels }) => labels)) {
    if (path === undefined || volume === undefined) continue;
    const [folder] = await Promise.allSettled([lstat(join(tree, path))]);
    if (folder.status === "fulfilled" && folder.value.isDirectory())
      mounts.push({ volume, path: `${WORKSPACE}/${path}` });
  }
  return mounts;
}

async function replaceContainer(
  client: DockerClient,
  id: Identity,
  part: string,
  spec: ContainerSpec,
): Promise<string> {
  const options = createOptions(id, part, { ...spec, limits: LIMITS }, "none");
  await removeContainer(client, options.name);
  await createContainer(client, options);
  return options.name;
}
