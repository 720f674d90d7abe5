import { hostProxy } from "../../base/host-proxy.js";
import { lineSplitter } from "../../base/lines.js";
import { ACCESS_LOGS, MAX_LOG_LINE_BYTES } from "../../egress/access-log.js";
import { planReaderImage } from "../../image/plan.js";
import type { Member } from "../../wire/members.js";
import {
  type Mount,
  memberMounts,
  memberRole,
  PROXY_LOG_FOLDER,
  RUNNER_CAPABILITIES,
  WORK_ROLES,
  workMounts,
} from "../containers.js";
import type { Identity } from "../spec.js";
import { copyOut, readFileOut } from "./client/archive.js";
import { type DockerClient, ignoreStatus } from "./client/connection.js";
import { createContainer, findContainer, removeContainer, startContainer } from "./client/containers.js";
import { hasImage } from "./client/images.js";
import { listVolumes } from "./client/volumes.js";
import { createOptions, temporary } from "./create-options.js";
import { makeImage } from "./images/build.js";
import { LABEL, partName, sandboxLabels } from "./labels.js";
import { submoduleMounts } from "./mounted-tree.js";

/** A container with a member's volumes and no network, for when the member's own is stopped or gone. */
export type Reader = { container: string; remove(): Promise<void> };

/** A reader whose command was killed ends by itself after this long. */
const LIFETIME_SECONDS = 3600;

/** Undefined unless all of the volumes that hold the member's work exist. */
export async function startReader(client: DockerClient, id: Identity, member: Member): Promise<Reader | undefined> {
  const [volumes, agent] = await Promise.all([
    listVolumes(client, sandboxLabels(id)),
    findContainer(client, partName(id, "agent")),
  ]);
  const volumeFor = (role: string) => volumes.find(({ name }) => name === partName(id, role));
  if (!WORK_ROLES.every((role) => volumeFor(memberRole(member, role)))) return undefined;

  const { [LABEL.mount]: tree, [LABEL.image]: firstImage } = volumeFor("workspace")?.labels ?? {};
  const own = agent?.image ?? firstImage;
  const mounts: Mount[] = [
    ...(tree ? workMounts(tree) : memberMounts(member)),
    ...(tree ? await submoduleMounts(volumes, tree) : []),
    ...(volumeFor("proxy-log") ? [{ volume: "proxy-log", path: PROXY_LOG_FOLDER, readOnly: true }] : []),
  ];
  const spec = {
    image: own && (await hasImage(client, own)) ? own : await ensureReaderImage(client, id),
    command: ["sleep", `${LIFETIME_SECONDS}`],
    capabilities: RUNNER_CAPABILITIES,
    limits: { memory: 4 * 2 ** 30, pids: 1024, runtime: agent?.runtime },
    // A volume that is still empty must take its first files from the sandbox's own image, and not from this one.
    mounts: mounts.map((mount) => ({ ...mount, startsEmpty: true })),
  };
  const options = temporary(createOptions(id, "reader", spec, "none"));
  // `rm` may be removing it at the same moment.
  const remove = () => ignoreStatus([409], removeContainer(client, options.name));
  await createContainer(client, options);
  try {
    await startContainer(client, options.name);
  } catch (error) {
    await remove();
    throw error;
  }
  return { container: options.name, remove };
}

async function ensureReaderImage(client: DockerClient, { name }: Identity): Promise<string> {
  const { emit, env } = client;
  const plan = await planReaderImage();
  if (!(await hasImage(client, plan.tag))) {
    emit({ type: "info", text: `the image of ${name} is gone, so a small one is built to read its work` });
    await makeImage(client, plan, { network: { cas: [], proxy: hostProxy(env) }, cache: true }, emit);
  }
  return plan.tag;
}

// Docker copies files out of a stopped container too, so these need a reader only where the container is gone.

export async function readStatusFile(client: DockerClient, id: Identity, path: string): Promise<string | undefined> {
  const source = await containerOrReader(client, id, "agent");
  try {
    return source && (await readFileOut(client, source.container, path))?.toString();
  } finally {
    await source?.remove();
  }
}

export async function* readProxyLog(client: DockerClient, id: Identity): AsyncGenerator<string> {
  const source = await containerOrReader(client, id, "proxy");
  if (!source) return;
  try {
    for (const file of ACCESS_LOGS) {
      for await (const { content } of copyOut(client, source.container, `${PROXY_LOG_FOLDER}/${file}`)) {
        const splitter = lineSplitter(MAX_LOG_LINE_BYTES);
        for await (const chunk of content) yield* splitter.push(chunk);
      }
    }
  } finally {
    await source.remove();
  }
}

async function containerOrReader(
  client: DockerClient,
  id: Identity,
  part: "agent" | "proxy",
): Promise<Reader | undefined> {
  const found = await findContainer(client, partName(id, part));
  return found ? { container: found.id, remove: async () => undefined } : startReader(client, id, 1);
}
