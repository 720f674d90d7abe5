import { randomBytes } from "node:crypto";
import { promisify } from "node:util";
import { gzip } from "node:zlib";
import { explain, SandboxError } from "../../base/errors.js";
import { together } from "../../base/together.js";
import { POD_SCRIPTS, RELEASED } from "../../wire/cluster.js";
import { memberName } from "../../wire/members.js";
import { membersAmong } from "../containers.js";
import { runnerProgram } from "../runner-program.js";
import type { Identity } from "../spec.js";
import { awaitGone, awaitPods } from "./await-pods.js";
import type { Client } from "./client/connection.js";
import { runExec } from "./client/exec.js";
import { create, deleteObjects, type Found, listObjects, type Pod } from "./client/objects.js";
import { type Workload, workloadKind } from "./manifests/workloads.js";
import { ANNOTATION, GATE, MAIN, sandboxLabels } from "./names.js";
import { containerStatus, isRunning, partOf } from "./observe.js";

/** A workload as it stands in the cluster. */
type Standing = { workload: Workload; word: string; uid: string };

const MOST_FAILED_DELIVERIES = 3;
/** A Job makes its pod at once, so one that has none for this long may have ended. */
const RECHECK_MS = 2_000;

export function titleOf(part: string): string {
  return part === "proxy" ? "the proxy" : memberName(membersAmong([part])[0] ?? 1);
}

/** A command on another machine, which shares no lock with this one, has made the same object. */
export class StartedElsewhere extends SandboxError {
  constructor(part: string) {
    super(`another command is starting ${titleOf(part)}`, { remedy: "Run this again." });
  }
}

/** Leaves a running pod for each workload, and gives the word of each. `onReplace` hears of one that has changed. */
export async function runWorkloads(
  client: Client,
  id: Identity,
  workloads: Workload[],
  onReplace?: (part: string) => void,
): Promise<Standing[]> {
  const labels = sandboxLabels(id);
  const [sets, jobs, pods, claims] = await Promise.all([
    listObjects(client, "StatefulSet", labels),
    listObjects(client, "Job", labels),
    listObjects(client, "Pod", labels),
    listObjects(client, "PersistentVolumeClaim", labels),
  ]);
  const settle = async (workload: Workload): Promise<Standing> => {
    const { part, config } = workload;
    const found = [...sets, ...jobs].find((other) => partOf(other) === part);
    const own = pods.filter((pod) => partOf(pod) === part);
    const isCurrent = found?.metadata.annotations[ANNOTATION.config] === config;
    const pod = own.find(isRunning);
    if (found && isCurrent && pod && (workload.kind !== "Job" || (await keep(client, pod)))) {
      return standingOf(workload, found);
    }
    if (found && !isCurrent) onReplace?.(part);
    // One whose pod is not running is made anew too, which ends any backoff, and a run that would resume by itself.
    if (found || own.length > 0) await removeWorkload(client, id, part);
    return start(client, workload);
  };
  const standing = await together(...workloads.map(settle));

  const awaited = standing.map((one) => ({
    title: titleOf(one.workload.part),
    is: (pod: Pod) => pod.metadata.annotations[ANNOTATION.workload] === one.word,
    claimUid: claims.find((claim) => partOf(claim) === one.workload.part)?.metadata.uid,
    workloadUid: one.uid,
  }));
  const deliver = runnerDelivery(client);
  let checkedAt = Date.now();
  await awaitPods(client, labels, awaited, async (alive) => {
    deliver(alive.filter((pod) => awaited.some(({ is }) => is(pod))));
    if (Date.now() - checkedAt < RECHECK_MS) return;
    checkedAt = Date.now();
    // A member that the last run has freed may have ended since it was seen running. Creating changes no other.
    const absent = standing.filter((_, index) => !alive.some((pod) => awaited[index]?.is(pod)));
    await together(...absent.map(({ workload, word }) => create(client, workload.manifest(word))));
  });
  return standing;
}

/**
 * Stops a member that the last run has freed from ending. False if it is too late, which the cluster takes seconds to
 * show in the pod's status.
 */
async function keep(client: Client, { metadata }: Pod): Promise<boolean> {
  try {
    const argv = ["/bin/rm", "--force", RELEASED];
    return (await runExec(client, { pod: metadata.name, container: MAIN, argv })).code === 0;
  } catch (error) {
    if (error instanceof SandboxError) return false;
    throw error;
  }
}

function standingOf(workload: Workload, { metadata }: Found<"Job">): Standing {
  return { workload, word: metadata.annotations[ANNOTATION.workload] ?? "", uid: metadata.uid };
}

async function start(client: Client, workload: Workload): Promise<Standing> {
  const made = await create(client, workload.manifest(randomBytes(8).toString("hex")));
  if (made) return standingOf(workload, made);
  throw new StartedElsewhere(workload.part);
}

export async function removeWorkload(client: Client, id: Identity, part: string): Promise<void> {
  const labels = sandboxLabels(id, part);
  await deleteObjects(client, workloadKind(part), labels);
  // The garbage collector would delete them too, but later.
  await deleteObjects(client, "Pod", labels);
  await awaitGone(client, "Pod", labels);
}

/** The runner is over 1 MiB, and may go to many members over a slow line. */
export async function packedRunner(): Promise<{ packed: Buffer; hash: string }> {
  const { content, hash } = await runnerProgram();
  return { packed: await promisify(gzip)(content, { level: 1 }), hash };
}

/**
 * Nothing can be copied into a pod before it starts, so its gate waits for the runner. The returned function starts
 * sending it to each gate that is running, and throws where that keeps failing.
 */
function runnerDelivery(client: Client): (pods: Pod[]) => void {
  const served = new Set<string>();
  const failures = new Map<string, unknown[]>();
  let runner: ReturnType<typeof packedRunner> | undefined;
  const send = async (pod: string) => {
    runner ??= packedRunner();
    const { packed, hash } = await runner;
    const argv = ["/bin/bash", `${POD_SCRIPTS}/receive-runner`, hash];
    const { code, stderr } = await runExec(client, { pod, container: GATE, argv, input: packed });
    if (code !== 0) throw new SandboxError(`it ended with status ${code}`, { detail: stderr });
  };
  return (pods) => {
    for (const pod of pods.filter((one) => containerStatus(one, GATE)?.state.running)) {
      const { name, uid } = pod.metadata;
      const failed = failures.get(uid) ?? [];
      // A gate that has the runner already may end at any moment, and the cluster takes seconds to say so.
      if (failed.length >= MOST_FAILED_DELIVERIES) {
        throw new SandboxError(`cannot send the runner to ${titleOf(partOf(pod))}`, { detail: explain(failed[0]) });
      }
      if (served.has(uid)) continue;
      served.add(uid);
      send(name).catch((error: unknown) => {
        failures.set(uid, [...failed, error]);
        setTimeout(() => served.delete(uid), 2 * RECHECK_MS).unref();
      });
    }
  };
}
