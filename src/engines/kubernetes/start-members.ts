import { oneLine } from "../../base/format.js";
import { together } from "../../base/together.js";
import type { Member } from "../../wire/members.js";
import { memberPart } from "../containers.js";
import type { Identity } from "../spec.js";
import { type Awaited, awaitPods, eventsOf } from "./await-pods.js";
import type { Client } from "./client/connection.js";
import { create, listObjects, type Pod } from "./client/objects.js";
import { partsOf } from "./manifests/workloads.js";
import { sandboxLabels } from "./names.js";
import { isAlive, isRunning, partOf, recordOf, startedMembers } from "./observe.js";
import { refuseWidenings } from "./other-policies.js";
import { findObstacle } from "./pending-reasons.js";
import { titleOf } from "./workloads.js";

/** The cluster restarts a member by itself, so this starts one whose Job is gone, and says why another is not back. */
export async function startMembers(client: Client, id: Identity): Promise<Member[]> {
  const labels = sandboxLabels(id);
  const [members, claims, jobs, pods] = await Promise.all([
    startedMembers(client, id),
    listObjects(client, "PersistentVolumeClaim", labels),
    listObjects(client, "Job", labels),
    listObjects(client, "Pod", labels),
  ]);
  // The pods that are there show which labels the cluster will add to the new ones.
  await refuseWidenings(client, id, partsOf({ members }));
  const restart = async (member: Member) => {
    const part = memberPart(member);
    const is = (pod: Pod) => partOf(pod) === part;
    const [claim, job] = [claims.find((one) => partOf(one) === part), jobs.find((one) => partOf(one) === part)];
    const awaited = { member, title: titleOf(part), is, claimUid: claim?.metadata.uid };
    const workload = recordOf(claim)?.workload;
    const made = workload && (await create(client, workload));
    if (made) return [{ ...awaited, workloadUid: made.metadata.uid }];
    await warnIfPending(client, { ...awaited, workloadUid: job?.metadata.uid }, pods.filter(isAlive).find(is));
    return [];
  };
  const started = (await together(...members.map(restart))).flat();
  await awaitPods(client, labels, started);
  return started.map(({ member }) => member);
}

/** It does not wait, because the run goes on without that member, which may only need the proxy that `up` repairs next. */
async function warnIfPending(client: Client, awaited: Awaited, pod: Pod | undefined): Promise<void> {
  if (pod && isRunning(pod)) return;
  const obstacle = findObstacle(pod, await eventsOf(client, awaited, pod));
  if (!obstacle) return client.emit({ type: "info", text: `the cluster is restarting ${awaited.title}` });
  const text = `${awaited.title} is pending because ${obstacle.cause}: ${oneLine(obstacle.detail, 300)}`;
  client.emit({ type: "warning", text });
}
