import { setTimeout as sleep } from "node:timers/promises";
import { SandboxError } from "../../base/errors.js";
import { duration, oneLine } from "../../base/format.js";
import type { Client } from "./client/connection.js";
import { listEvents, listObjects, type Pod } from "./client/objects.js";
import type { Labels } from "./names.js";
import { isAlive, isRunning, partOf } from "./observe.js";
import { type Events, findObstacle, NO_EVENTS, type Obstacle } from "./pending-reasons.js";

/** A pod to wait for. Events are looked up by the ids of its claim and its workload, where it has them. */
export type Awaited = {
  title: string;
  is(pod: Pod): boolean;
  claimUid?: string | undefined;
  workloadUid?: string | undefined;
};

/** A pod that is well starts within this time, so until then no events are read and nothing is said. */
const USUAL_MS = 4_000;
const EVENTS_MS = 2_000;
const DEADLINE_MS = 40 * 60_000;
const GONE_DEADLINE_MS = 2 * 60_000;

/** One list serves all of a sandbox's pods. A start that takes long is asked about less often. */
export function pollInterval(since: number): number {
  return Date.now() - since < 15_000 ? 100 : 1_000;
}

/**
 * Resolves once all these pods run at the same time. It says why one does not, and fails where waiting is no use.
 * `onLook` gets the pods at each look, and may replace what is awaited.
 */
export async function awaitPods(
  client: Client,
  labels: Labels,
  awaited: Awaited[],
  onLook?: (pods: Pod[]) => Promise<void>,
): Promise<Pod[]> {
  const began = Date.now();
  const watch = obstacleWatch(client);
  for (let eventsAt = began + USUAL_MS; ; await sleep(pollInterval(began))) {
    const pods = (await listObjects(client, "Pod", labels)).filter(isAlive);
    const found = awaited.map((one) => ({ one, pod: pods.find(one.is) }));
    const late = found.filter(({ pod }) => !pod || !isRunning(pod));
    if (late.length === 0) return found.flatMap(({ pod }) => pod ?? []);
    await onLook?.(pods);

    const readsEvents = Date.now() >= eventsAt;
    if (readsEvents) eventsAt = Date.now() + EVENTS_MS;
    const isProxyLate = late.some(({ pod }) => pod && partOf(pod) === "proxy");
    for (const { one, pod } of late) {
      const obstacle = findObstacle(pod, readsEvents ? await eventsOf(client, one, pod) : NO_EVENTS);
      if (obstacle?.needsProxy && isProxyLate) continue;
      if (readsEvents || obstacle?.patience === 0) watch(one, pod, obstacle);
    }
    if (Date.now() - began > DEADLINE_MS) {
      throw new SandboxError(`${late[0]?.one.title} has not started in ${duration(DEADLINE_MS)}`, {
        remedy: describeHint(client, late[0]?.pod),
      });
    }
  }
}

export async function eventsOf(
  client: Client,
  { claimUid, workloadUid }: Pick<Awaited, "claimUid" | "workloadUid">,
  pod: Pod | undefined,
): Promise<Events> {
  const of = (uid: string | false | undefined) => (uid ? listEvents(client, uid) : []);
  const [own, claim, workload] = await Promise.all([
    of(pod?.metadata.uid),
    of(pod && !pod.spec.nodeName && claimUid),
    of(!pod && workloadUid),
  ]);
  return { pod: own, claim, workload };
}

/** Tells each cause once, and throws once one has outlasted its patience. */
function obstacleWatch(client: Client) {
  const since = new Map<string, number>();
  const told = new Set<string>();
  return ({ title }: Awaited, pod: Pod | undefined, obstacle: Obstacle | undefined) => {
    if (!obstacle) return;
    const { cause, detail, remedy, patience } = obstacle;
    const first = since.get(`${title} ${cause}`) ?? Date.now();
    since.set(`${title} ${cause}`, first);
    if (Date.now() - first >= patience) {
      throw new SandboxError(`${title} cannot start: ${cause}`, {
        detail,
        remedy: remedy || describeHint(client, pod),
      });
    }
    if (!told.has(cause))
      client.emit({ type: "info", text: `${title} is pending because ${cause}: ${oneLine(detail, 300)}` });
    told.add(cause);
  };
}

function describeHint({ namespace }: Client, pod: Pod | undefined): string {
  return `To see more: kubectl -n ${namespace} ${pod ? `describe pod ${pod.metadata.name}` : "get events"}`;
}

/** Resolves once the cluster has finished deleting these. */
export async function awaitGone(client: Client, kind: "Pod" | "PersistentVolumeClaim", labels: Labels): Promise<void> {
  for (const began = Date.now(); ; await sleep(pollInterval(began))) {
    const [left] = await listObjects(client, kind, labels);
    if (!left) return;
    if (Date.now() - began < GONE_DEADLINE_MS) continue;
    const { name } = left.metadata;
    throw new SandboxError(`${name} is still being deleted after ${duration(GONE_DEADLINE_MS)}`, {
      remedy: `Its node may be down. To see why: kubectl -n ${client.namespace} describe ${kind.toLowerCase()} ${name}`,
    });
  }
}
