import { together } from "../../base/together.js";
import type { Identity } from "../spec.js";
import { awaitStandIn, type StandIn } from "../stand-in.js";
import { awaitPods } from "./await-pods.js";
import { runExec } from "./client/exec.js";
import { create, deleteObjects, put } from "./client/objects.js";
import { type Cluster, placementOf } from "./cluster.js";
import type { HostAlias } from "./manifests/pods.js";
import { policies } from "./manifests/policies.js";
import { STAND_IN, standInFiles, standInPod, standInPolicy } from "./manifests/stand-in.js";
import { ANNOTATION, MAIN, sandboxLabels } from "./names.js";
import { runningPod } from "./observe.js";

export async function startStandIn(cluster: Cluster, standIn: StandIn): Promise<void> {
  const { owner } = standIn;
  // The sandbox's own policies come first, because `prune` finds by them what a killed demo has left.
  await together(...policies(owner).map((policy) => put(cluster, policy)));
  await together(put(cluster, standInPolicy(owner)), put(cluster, standInFiles(standIn)));
  const pod = standInPod(standIn, placementOf(cluster));
  await create(cluster, pod);
  await awaitPods(cluster, sandboxLabels(owner, STAND_IN), [{ title: "the scripted model", is: () => true }]);
  await awaitStandIn((argv) => runExec(cluster, { pod: pod.metadata.name, container: MAIN, argv }));
}

export async function removeStandIn(cluster: Cluster, { owner }: StandIn): Promise<void> {
  const kinds = ["Pod", "Secret", "NetworkPolicy"] as const;
  await together(...kinds.map((kind) => deleteObjects(cluster, kind, sandboxLabels(owner, STAND_IN))));
}

/** The entry for the proxy's hosts file that leads to the sandbox's stand-in, if one runs. */
export async function standInAlias(cluster: Cluster, identity: Identity): Promise<HostAlias | undefined> {
  const pod = await runningPod(cluster, identity, STAND_IN);
  const [ip, host] = [pod?.status.podIP, pod?.metadata.annotations[ANNOTATION.host]];
  return ip && host ? { ip, hostnames: [host] } : undefined;
}
