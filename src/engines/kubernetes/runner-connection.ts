import { setTimeout as sleep } from "node:timers/promises";
import { UsageError } from "../../base/errors.js";
import { RESTART_MS } from "../../wire/cluster.js";
import type { Member } from "../../wire/members.js";
import { NODE, RUNNER } from "../../wire/paths.js";
import { PROTOCOL_VERSION } from "../../wire/transport.js";
import { memberPart } from "../containers.js";
import type { RunnerConnection } from "../engine.js";
import { connectionThrough, relayCommand } from "../runner-program.js";
import type { Identity } from "../spec.js";
import { eventsOf, pollInterval } from "./await-pods.js";
import type { Client } from "./client/connection.js";
import { runExec, startExec } from "./client/exec.js";
import { listObjects, type Pod } from "./client/objects.js";
import type { Cluster } from "./cluster.js";
import { awaitWallCommand } from "./inline-scripts.js";
import { ANNOTATION, MAIN, sandboxLabels } from "./names.js";
import { isAlive, isRunning, partOf, recordOf, runningPod } from "./observe.js";
import { findWidenings } from "./other-policies.js";
import { findObstacle, recentKilling } from "./pending-reasons.js";
import { startReader } from "./reader.js";
import { packedRunner } from "./workloads.js";

/** A command that finds worker 1 in the middle of a restart waits this long, rather than take its run for over. */
const BRIEF_MS = 30_000;

export async function connectRunner(
  client: Client,
  id: Identity,
  member: Member,
): Promise<RunnerConnection | undefined> {
  const pod =
    (await runningPod(client, id, memberPart(member))) ??
    (member === 1 ? await awaitRestart(client, id, { isBrief: true }) : undefined);
  if (!pod) return undefined;
  if (Number(pod.metadata.annotations[ANNOTATION.protocol]) > PROTOCOL_VERSION) {
    throw new UsageError(`the runner of ${id.name} is of a newer release of sandbox`, { remedy: "Use that release." });
  }
  return connectTo(client, pod, await relayCommand());
}

/**
 * It has a pod of its own only where the member's is not running.
 * A member that a run has freed stays for as long as this connection does.
 */
export async function connectReader(
  cluster: Cluster,
  id: Identity,
  member: Member,
): Promise<RunnerConnection | undefined> {
  const part = memberPart(member);
  const own = await runningPod(cluster, id, part);
  if (own) return connectTo(cluster, own, [NODE, RUNNER, "read"]);
  const [reader, { packed }] = await Promise.all([startReader(cluster, id, part), packedRunner()]);
  if (!reader) return undefined;
  // The runner comes first on stdin. Only root can write to that folder, in every image.
  const script = 'head --bytes "$1" | gunzip >"$2" && exec "$0" "$2" read';
  const argv = ["/bin/sh", "-c", script, NODE, `${packed.length}`, "/usr/local/lib/sandbox-runner.cjs"];
  try {
    await awaitWall(cluster, id, reader.pod);
    const connection = await connectTo(cluster, reader.pod, argv);
    connection.stream.write(packed);
    return { ...connection, close: () => connection.close().then(reader.release) };
  } catch (error) {
    await reader.release();
    throw error;
  }
}

/** Reading a clone runs git's filters, which the agent can set. Even so, a missing wall must not keep the user from the work. */
async function awaitWall(client: Client, id: Identity, pod: Pod): Promise<void> {
  const { name } = pod.metadata;
  for (const widening of await findWidenings(client, id, [partOf(pod)])) {
    client.emit({ type: "warning", text: `${widening}, such as ${name}, which reads a stopped member's work` });
  }
  if ((await runExec(client, { pod: name, container: MAIN, argv: awaitWallCommand() })).code === 0) return;
  const text = `${name}, which reads a stopped member's work, can reach the API server in spite of its NetworkPolicy`;
  client.emit({ type: "warning", text });
}

async function connectTo(client: Client, { metadata: { name } }: Pod, argv: string[]): Promise<RunnerConnection> {
  const remedy = `If its pod was deleted, run the command again. To see its log: kubectl -n ${client.namespace} logs ${name}`;
  return connectionThrough(await startExec(client, { pod: name, container: MAIN, argv }), remedy);
}

/** Worker 1's pod, once the cluster has brought it back. Undefined where it is not going to, or not in time. */
export async function awaitRestart(
  client: Client,
  id: Identity,
  { isBrief = false, signal }: { isBrief?: boolean; signal?: AbortSignal | undefined },
): Promise<Pod | undefined> {
  const labels = sandboxLabels(id, "agent");
  const [claim] = await listObjects(client, "PersistentVolumeClaim", labels);
  const word = recordOf(claim)?.workload.metadata.annotations[ANNOTATION.workload];
  const told = new Set<string>();
  const tell = (type: "info" | "warning", text: string) => {
    if (!told.has(text)) client.emit({ type, text });
    told.add(text);
  };
  for (const began = Date.now(); word; await sleep(5 * pollInterval(began), undefined, { signal })) {
    const [[set], pods] = await Promise.all([
      listObjects(client, "StatefulSet", labels),
      listObjects(client, "Pod", labels),
    ]);
    // A workload that has never had a running pod is one that `up` did not finish.
    if (set?.metadata.annotations[ANNOTATION.workload] !== word || set.spec.replicas === 0) return undefined;
    const pod = pods.find(isAlive);
    const killed = pod && recentKilling(pod, Date.now());
    if (killed) tell("warning", `worker 1 ${killed}`);
    if (pod && isRunning(pod)) return pod;
    const uids = { claimUid: claim?.metadata.uid, workloadUid: set.metadata.uid };
    const obstacle = killed ? undefined : findObstacle(pod, await eventsOf(client, uids, pod));
    if (obstacle)
      tell("warning", `the cluster is restarting worker 1, but ${obstacle.cause}: ${obstacle.detail.trim()}`);
    else tell("info", "the cluster is restarting worker 1");
    if (Date.now() - began > (isBrief ? BRIEF_MS : RESTART_MS) || obstacle?.patience === 0) return undefined;
  }
  return undefined;
}
