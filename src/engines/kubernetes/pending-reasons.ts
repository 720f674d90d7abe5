import type { Found, Pod } from "./client/objects.js";
import { GATE, MAIN, SERVICE_PREFIX } from "./names.js";
import { containerStatus } from "./observe.js";

// Why a pod is not running, from what the cluster says of it.

/** `up` waits `patience` milliseconds for it to go away. One that `needsProxy` is ignored while the proxy is starting. */
export type Obstacle = { cause: string; detail: string; remedy: string; patience: number; needsProxy?: true };

/** Of the pod, of its claim and of its workload. Each list has the oldest first. */
export type Events = Record<"pod" | "claim" | "workload", Found<"Event">[]>;

export const NO_EVENTS: Events = { pod: [], claim: [], workload: [] };

const SECONDS = 1_000;
const MINUTES = 60 * SECONDS;

/** These are exit statuses of assets/kubernetes/scripts/prove-wall.pl. */
const WALL_IS_OPEN = 2;
const PROXY_IS_SILENT = 3;

const KILLED = 137;
const MORE_MEMORY = "Raise resources.memory.";

const UNENFORCED: Pick<Obstacle, "cause" | "remedy"> = {
  cause: "the cluster does not enforce its NetworkPolicy, so an agent would have no wall",
  remedy:
    "Use a network plugin that enforces NetworkPolicy, such as Calico or Cilium, or turn on your cloud's enforcement.",
};

export function findObstacle(pod: Pod | undefined, events: Events): Obstacle | undefined {
  if (!pod) return refusal(lastWarning(events.workload));
  return containerFault(pod) ?? volumeFault(pod, events) ?? noNode(pod, events) ?? startFault(events);
}

/** Where the kernel ends only one process of a container, the cluster may not learn why. */
function describeKill({ reason }: { reason: string }): string {
  return reason === "OOMKilled" ? "ran out of memory" : "was killed, most likely because it ran out of memory";
}

/** What to say of a main container that has just been killed, even if it is running again. */
export function recentKilling(pod: Pod, now: number): string | undefined {
  const { state, lastState } = containerStatus(pod, MAIN) ?? {};
  const ended = state?.terminated ?? lastState?.terminated;
  if (ended?.exitCode !== KILLED || now - Date.parse(ended.finishedAt ?? "") > MINUTES) return undefined;
  return `${describeKill(ended)}. ${MORE_MEMORY}`;
}

function lastWarning(events: Found<"Event">[]): Found<"Event"> | undefined {
  const last = events.at(-1);
  return last?.type === "Warning" ? last : undefined;
}

function refusal(event: Found<"Event"> | undefined): Obstacle | undefined {
  if (event?.reason !== "FailedCreate") return undefined;
  const about = { detail: event.message, patience: 3 * SECONDS };
  if (/quota/.test(event.message)) {
    const remedy =
      "Lower resources.memory or, where that is not set, --parallel. Or stop other sandboxes, or have the quota raised.\nA quota on CPU limits needs resources.cpus.";
    return { ...about, cause: "the namespace's quota has no room for it", remedy };
  }
  const remedy = /RuntimeClass/.test(event.message)
    ? "On Kubernetes, `runtime` names a RuntimeClass. Ask the cluster's administrator which there are."
    : "Its pods need the Pod Security level `baseline`. To see them: sandbox up --dry-run --manifests";
  return { ...about, cause: "the cluster refuses its pod", remedy };
}

function containerFault({ status }: Pod): Obstacle | undefined {
  for (const { name, state, lastState } of [...status.initContainerStatuses, ...status.containerStatuses]) {
    const { reason = "", message: detail = "" } = state.waiting ?? {};
    if (reason === "ErrImageNeverPull") {
      const remedy =
        "Set image.repository and run `sandbox --engine docker image push`, or load the images that `image build` prints onto every node.";
      return {
        cause: "its image is not on the node, and there is no repository to pull it from",
        detail,
        remedy,
        patience: 0,
      };
    }
    if (/^(ErrImagePull|ImagePullBackOff|InvalidImageName)$/.test(reason)) {
      const [image, first] = name.startsWith(SERVICE_PREFIX)
        ? ["the image of one of its services", "Check the image's name."]
        : [
            "its image",
            "Push it first, from an engine with the nodes' kind of processor: sandbox --engine docker image push",
          ];
      const remedy = `${first}\nA private registry needs kubernetes.imagePullSecrets.`;
      return { cause: `${image} cannot be pulled`, detail, remedy, patience: 15 * SECONDS };
    }
    if (/^(Create|Run)Container/.test(reason)) {
      return { cause: `its container ${name} cannot start`, detail, remedy: "", patience: 15 * SECONDS };
    }
    const ended = state.terminated ?? lastState.terminated;
    if (!ended || ended.exitCode === 0) continue;
    if (name === GATE && ended.exitCode === WALL_IS_OPEN) return { ...UNENFORCED, detail: ended.message, patience: 0 };
    if (name === GATE && ended.exitCode === PROXY_IS_SILENT) {
      const remedy = "A NetworkPolicy of the whole cluster, or a service mesh, may be in the way.";
      return {
        cause: "it cannot reach the sandbox's proxy",
        detail: ended.message,
        remedy,
        patience: 3 * MINUTES,
        needsProxy: true,
      };
    }
    if (state.running) continue;
    if (ended.exitCode === KILLED) {
      return {
        cause: `its container ${name} ${describeKill(ended)}`,
        detail: "",
        remedy: MORE_MEMORY,
        patience: 5 * SECONDS,
      };
    }
    const cause = `its container ${name} ended with status ${ended.exitCode}`;
    return { cause, detail: ended.message || ended.reason, remedy: "", patience: 5 * SECONDS };
  }
  return undefined;
}

function volumeFault({ spec }: Pod, events: Events): Obstacle | undefined {
  const last = events.claim.at(-1);
  // A claim with no class at all is reported as if that were normal.
  const isStuck = last?.type === "Warning" || /^(FailedBinding|(External)?Provisioning)$/.test(last?.reason ?? "");
  if (spec.nodeName || !last || !isStuck) return undefined;
  const isHopeless = /not found|no storage class/.test(last.message);
  return {
    cause: "it has no volume yet",
    detail: last.message,
    remedy: "Check kubernetes.storageClass and kubernetes.storageSize. A claim keeps its class until `sandbox rm`.",
    patience: isHopeless ? 3 * SECONDS : 5 * MINUTES,
  };
}

function noNode({ status }: Pod, events: Events): Obstacle | undefined {
  const unscheduled = status.conditions.find(({ type, status }) => type === "PodScheduled" && status === "False");
  if (!unscheduled) return undefined;
  // The first is what the Cluster Autoscaler says when it adds a node, and the second what Karpenter says.
  const isComing = events.pod.some(({ reason }) => reason === "TriggeredScaleUp" || reason === "Nominated");
  return {
    cause: isComing ? "a node is being added for it" : "no node can take it",
    detail: unscheduled.message,
    remedy: "Check kubernetes.nodeSelector and kubernetes.tolerations, or lower resources.memory.",
    patience: isComing ? 15 * MINUTES : 30 * SECONDS,
  };
}

/** A disk that is still attached to a dead node comes free after six minutes. */
function startFault(events: Events): Obstacle | undefined {
  const last = events.pod.findLast(({ reason }) => reason !== "Scheduled");
  if (last?.reason === "Pulling") {
    return { cause: "its image is being pulled", detail: last.message, remedy: "", patience: 30 * MINUTES };
  }
  if (last?.type !== "Warning" || last.reason === "FailedScheduling") return undefined;
  const isVolume = /Mount|Volume/.test(last.reason);
  const cause = isVolume ? "its volume cannot be mounted" : "its node cannot start it";
  return { cause, detail: last.message, remedy: "", patience: isVolume ? 8 * MINUTES : MINUTES };
}
