import { createHash } from "node:crypto";
import { SandboxError } from "../../base/errors.js";
import type { Plan } from "../../controller/plan/plan.js";
import { type Covers, makeCovers } from "../../controller/sandbox/mount/tree.js";
import { branchOf, type Sandbox } from "../../controller/sandbox/sandbox.js";
import { HANDOVER, MOUNT_TOOLS, WORKSPACE } from "../../wire/paths.js";
import { createContainer, type Mount, removeContainer, startContainer, stopContainer } from "./client/containers.js";
import { runExec } from "./client/exec.js";
import { createVolume } from "./client/volumes.js";
import { LABEL, type Part, partLabels, partName } from "./labels.js";
import { agentMounts, volumeMount } from "./volumes.js";

/** `owner` is UID:GID as the engine sees the tree, and `mounts` are the agent container's. */
export type Shared = { owner: string; covers: Covers; mounts: Mount[] };

const CONFINED = {
  Init: true,
  CapDrop: ["ALL"],
  SecurityOpt: ["no-new-privileges"],
  NetworkMode: "none",
  Memory: 4 * 2 ** 30,
  PidsLimit: 256,
  LogConfig: { Type: "json-file", Config: { "max-size": "1m", "max-file": "2" } },
};
const GRACE_SECONDS = 60;

/** Makes what covers parts of the tree, and fits the sandbox's volumes to the tree's owner. */
export async function prepareTree(sandbox: Sandbox, { images }: Plan): Promise<Shared> {
  const { engine, identity, repository } = sandbox;
  await stopPublisher(sandbox);
  const covers = await makeCovers(repository, identity.name);
  const mounts = agentMounts(identity, repository.root);
  for (const folder of [...covers.folders, ...covers.submodules]) {
    const isSubmodule = covers.submodules.includes(folder);
    const hash = createHash("sha256").update(folder).digest("hex").slice(0, 12);
    const part: Part = `cover-${isSubmodule ? "submodule-" : ""}${hash}`;
    await createVolume(engine, partName(identity, part), {
      ...partLabels(identity, part),
      [LABEL.image]: images.agent.tag,
      ...(isSubmodule && { [LABEL.submodule]: folder }),
    });
    mounts.push(volumeMount(identity, part, `${WORKSPACE}/${folder}`));
  }
  if (covers.env) mounts.push({ Type: "bind", Source: covers.env, Target: `${WORKSPACE}/.env` });

  const name = partName(identity, "fitter");
  await removeContainer(engine, name);
  await createContainer(engine, {
    name,
    Image: images.agent.tag,
    Cmd: ["sleep", "3600"],
    Labels: partLabels(identity, "fitter"),
    HostConfig: {
      ...CONFINED,
      CapAdd: ["CHOWN", "DAC_OVERRIDE", "FOWNER"],
      Mounts: mounts.map((mount) => ({ ...mount, ReadOnly: false })),
    },
  });
  try {
    await startContainer(engine, name);
    const covered = mounts.map(({ Target }) => Target).filter((path) => path.startsWith(`${WORKSPACE}/`));
    const { code, stdout, stderr } = await runExec(engine, name, { argv: [`${MOUNT_TOOLS}/prepare`, ...covered] });
    if (code !== 0) throw new SandboxError("cannot make the working tree ready for the agent", { detail: stderr });
    return { owner: stdout.trim(), covers, mounts };
  } finally {
    await removeContainer(engine, name);
  }
}

/** Starts the one container that has the host's .git. It passes the sandbox's commits on, whoever is watching. */
export async function startPublisher(
  { engine, identity, repository }: Sandbox,
  { images }: Plan,
  { owner }: Shared,
  { branch, base, head }: { branch: string; base: string; head: string },
): Promise<void> {
  const name = partName(identity, "publisher");
  await removeContainer(engine, name);
  await createContainer(engine, {
    name,
    Image: images.agent.tag,
    User: owner,
    Cmd: [`${MOUNT_TOOLS}/publish`, branchOf(identity), branch, base, head],
    Env: ["HOME=/nonexistent"],
    Labels: partLabels(identity, "publisher"),
    HostConfig: {
      ...CONFINED,
      Mounts: [
        { Type: "bind", Source: repository.gitDir, Target: "/host-git" },
        { ...volumeMount(identity, "workspace", "/sandbox-git"), ReadOnly: true },
        volumeMount(identity, "handover", HANDOVER),
      ],
    },
  });
  await startContainer(engine, name);
}

/** Gently, as a kill could leave a lock in the user's repository. */
export function stopPublisher({ engine, identity }: Sandbox): Promise<void> {
  return stopContainer(engine, partName(identity, "publisher"), GRACE_SECONDS);
}
