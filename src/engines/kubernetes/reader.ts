import { randomBytes } from "node:crypto";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { SandboxError } from "../../base/errors.js";
import { lineSplitter } from "../../base/lines.js";
import { ACCESS_LOGS, MAX_LOG_LINE_BYTES } from "../../egress/access-log.js";
import { PROXY_LOG_FOLDER } from "../containers.js";
import { NoRoom } from "../no-room.js";
import type { Identity } from "../spec.js";
import { awaitPods } from "./await-pods.js";
import { ApiError, type Client } from "./client/connection.js";
import { runExec, startExec } from "./client/exec.js";
import { create, deletePod, type Manifest, type Pod } from "./client/objects.js";
import { type Cluster, placementOf } from "./cluster.js";
import { manifest } from "./manifests/objects.js";
import { readerPart, readerPod } from "./manifests/pods.js";
import { LABEL, MAIN } from "./names.js";
import { findRecord, runningPod } from "./observe.js";
import { titleOf } from "./workloads.js";

/** A running pod, and what ends it if it was started only for this use. */
export type Borrowed = { pod: Pod; release(): Promise<void> };

const NO_SUCH_FILE = 66;
/** A quota goes on counting a pod for a moment after it has been deleted. */
const QUOTA_LAG_MS = 5_000;

/** Starts a pod for one command. Several may exist at once, so its name gets a random end. */
export async function startHelper(
  client: Client,
  pod: Manifest<"Pod">,
  role: string,
  title: string,
): Promise<Borrowed> {
  const name = `${pod.metadata.name}-${randomBytes(3).toString("hex")}`;
  const labels = { ...pod.metadata.labels, [LABEL.role]: role };
  const release = () => deletePod(client, name);
  const gone = new SandboxError(`${title} was removed, or has failed, before it ran`, {
    remedy: `Run the command again. To see why: kubectl -n ${client.namespace} events --for pod/${name}`,
  });
  await createWithinQuota(client, { ...pod, metadata: { name, labels } }, title);
  try {
    const is = ({ metadata }: Pod) => metadata.name === name;
    // No controller replaces this pod.
    const [started] = await awaitPods(client, labels, [{ title, is }], async (alive) => {
      if (!alive.some(is)) throw gone;
    });
    if (!started) throw gone;
    return { pod: started, release };
  } catch (error) {
    await release();
    throw error;
  }
}

async function createWithinQuota(client: Client, pod: Manifest<"Pod">, title: string): Promise<unknown> {
  for (const deadline = Date.now() + QUOTA_LAG_MS; ; await sleep(500)) {
    try {
      return await create(client, pod);
    } catch (cause) {
      if (!(cause instanceof ApiError && cause.detail?.includes("exceeded quota"))) throw cause;
      if (Date.now() < deadline) continue;
      const { detail, remedy } = cause;
      throw new NoRoom(`the namespace's quota has no room for ${title}`, { cause, detail, remedy });
    }
  }
}

/** A pod with this part's volume and no network. Undefined where nothing has ever run on that volume. */
export async function startReader(cluster: Cluster, id: Identity, part: string): Promise<Borrowed | undefined> {
  const [own, latest] = await Promise.all(
    [part, part === "proxy" ? part : "agent"].map((of) => findRecord(cluster, id, of)),
  );
  if (!own) return undefined;
  // The image that a freed worker last ran may be gone, while each `up` renews worker 1's.
  const record = { ...(latest ?? own), limits: own.limits };
  const pod = manifest("Pod", id, readerPart(part), { spec: readerPod(id, part, record, placementOf(cluster)) });
  return startHelper(cluster, pod, "reader", `the pod that reads the volume of ${titleOf(part)}`);
}

async function ownPodOrReader(cluster: Cluster, id: Identity, part: string): Promise<Borrowed | undefined> {
  const pod = await runningPod(cluster, id, part);
  return pod ? { pod, release: async () => undefined } : startReader(cluster, id, part);
}

export async function readStatusFile(cluster: Cluster, id: Identity, path: string): Promise<string | undefined> {
  const argv = ["/bin/sh", "-c", `test -e "$0" || exit ${NO_SUCH_FILE}; exec cat "$0"`, path];
  const read = async (source: Borrowed | undefined) => {
    if (!source) return undefined;
    const exec = runExec(cluster, { pod: source.pod.metadata.name, container: MAIN, argv });
    const { code, stdout, stderr } = await exec.finally(source.release);
    if (code !== 0 && code !== NO_SUCH_FILE) throw new SandboxError(`cannot read ${path}`, { detail: stderr });
    return code === 0 ? stdout : undefined;
  };
  const source = await ownPodOrReader(cluster, id, "agent");
  // The cluster takes a second or two to learn that a container has died.
  return read(source).catch(async (error: unknown) => {
    if (!(error instanceof SandboxError) || source?.pod.metadata.labels[LABEL.role] === "reader") throw error;
    return read(await startReader(cluster, id, "agent"));
  });
}

export async function* readProxyLog(cluster: Cluster, id: Identity): AsyncGenerator<string> {
  const source = await ownPodOrReader(cluster, id, "proxy");
  if (!source) return;
  const files = ACCESS_LOGS.map((file) => `${PROXY_LOG_FOLDER}/${file}`);
  const argv = ["/bin/sh", "-ec", 'for log; do if test -e "$log"; then cat "$log"; fi; done', "sh", ...files];
  try {
    const exec = await startExec(cluster, { pod: source.pod.metadata.name, container: MAIN, argv });
    try {
      const complaint = text(exec.stderr);
      const splitter = lineSplitter(MAX_LOG_LINE_BYTES);
      for await (const chunk of exec.stdout) yield* splitter.push(chunk);
      if ((await exec.exitCode()) !== 0)
        throw new SandboxError("cannot read the proxy's log", { detail: await complaint });
    } finally {
      exec.detach();
    }
  } finally {
    await source.release();
  }
}
