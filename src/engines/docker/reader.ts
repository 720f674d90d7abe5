import { hostProxy } from "../../config/walls/parent.js";
import { submoduleMounts } from "../../controller/sandbox/mount/submodules.js";
import type { Sandbox } from "../../controller/sandbox/sandbox.js";
import { withLock } from "../../controller/store/lock.js";
import { planReaderImage } from "../../image/reader.js";
import { findAgent, PRIVILEGES } from "./agent-container.js";
import { readFileOut } from "./client/archive.js";
import { createContainer, findContainer, removeContainer, startContainer } from "./client/containers.js";
import { hasImage } from "./client/images.js";
import { listVolumes } from "./client/volumes.js";
import { makeImage } from "./images/build.js";
import { LABEL, partLabels, partName } from "./labels.js";
import { PROXY_LOG_FOLDER } from "./proxy-container.js";
import { agentMounts, findAgentVolumes, volumeMount } from "./volumes.js";

/** A reader whose command was killed ends by itself after this long. */
const LIFETIME_SECONDS = 3600;
const MEMORY_BYTES = 4 * 2 ** 30;

/**
 * Lends a running container that has the agent's volumes, the proxy's log and no network. Undefined where there are no such volumes.
 * Call it with the lock on the volumes.
 */
export async function withReader<T>(sandbox: Sandbox, read: (container: string) => Promise<T>): Promise<T | undefined> {
  const { engine, identity } = sandbox;
  const [volumes, agent] = await Promise.all([findAgentVolumes(sandbox), findAgent(sandbox)]);
  if (!volumes) return undefined;
  const own = agent?.image ?? volumes[0]?.labels[LABEL.image];
  const image = own && (await hasImage(engine, own)) ? own : await ensureReaderImage(sandbox);

  const tree = volumes[0]?.labels[LABEL.mount];
  const logs = await listVolumes(engine, partLabels(identity, "proxy-log"));
  const mounts = [
    ...agentMounts(identity, tree),
    ...(tree ? await submoduleMounts(sandbox, tree) : []),
    ...logs.map(() => ({ ...volumeMount(identity, "proxy-log", PROXY_LOG_FOLDER), ReadOnly: true })),
  ];
  const name = partName(identity, "reader");
  await removeContainer(engine, name);
  await createContainer(engine, {
    name,
    Image: image,
    Cmd: ["sleep", `${LIFETIME_SECONDS}`],
    Labels: partLabels(identity, "reader"),
    HostConfig: {
      ...PRIVILEGES,
      NetworkMode: "none",
      Memory: MEMORY_BYTES,
      PidsLimit: 1024,
      Runtime: agent?.runtime,
      // A volume that is still empty must take its first files from the sandbox's own image, and not from this one.
      Mounts: mounts.map((mount) => (mount.Type === "volume" ? { ...mount, VolumeOptions: { NoCopy: true } } : mount)),
    },
  });
  try {
    await startContainer(engine, name);
    return await read(name);
  } finally {
    await removeContainer(engine, name);
  }
}

async function ensureReaderImage({ engine, identity, emit = () => undefined }: Sandbox): Promise<string> {
  const plan = await planReaderImage();
  if (!(await hasImage(engine, plan.tag))) {
    emit({ type: "info", text: `the image of ${identity.name} is gone, so a small one is built to read its work` });
    await makeImage(engine, plan, { network: { cas: [], proxy: hostProxy(engine.env) }, cache: true }, emit);
  }
  return plan.tag;
}

/** Lends a container, running or not, from which the proxy's log can be copied. */
export async function withProxyLog<T>(
  sandbox: Sandbox,
  read: (container: string) => Promise<T>,
): Promise<T | undefined> {
  const proxy = await findContainer(sandbox.engine, partName(sandbox.identity, "proxy"));
  return proxy ? read(proxy.id) : withLock(sandbox, "volumes", () => withReader(sandbox, read));
}

/** Lends a container, running or not, from which the runner's files can be copied. */
export async function withState<T>(sandbox: Sandbox, read: (container: string) => Promise<T>): Promise<T | undefined> {
  const agent = await findAgent(sandbox);
  return agent ? read(agent.id) : withLock(sandbox, "volumes", () => withReader(sandbox, read));
}

export async function readStateFile(sandbox: Sandbox, path: string): Promise<string | undefined> {
  return (await withState(sandbox, (container) => readFileOut(sandbox.engine, container, path)))?.toString();
}
