import { sum } from "../base/collections.js";
import { UsageError } from "../base/errors.js";
import { size } from "../base/format.js";
import type { Emit } from "../base/progress.js";
import type { EngineFacts, Memory } from "./engine.js";
import type { ResourceLimits } from "./spec.js";

/** What a sandbox may take by default. The rest is for its proxy and the engine itself. */
const MEMORY_SHARE = 0.9;
/** An engine reports a little more or less memory after each boot, which must not re-create the container. */
const MEMORY_STEP = 128 * 2 ** 20;
const PIDS_PER_CPU = 1024;
const LEAST_PIDS = 4096;
/** With less, a runner and an agent do not fit side by side. */
const LEAST_SHARE = 256 * 2 ** 20;

type Wanted = { resources: Partial<ResourceLimits>; runtime?: string | undefined; workers?: number };

/** The sandbox's limits: the plan's, or else sized from the engine. */
export function sizeResources(wanted: Wanted, engine: EngineFacts, emit: Emit): ResourceLimits {
  if (engine.memberMemory) return sizeOnCluster(wanted, engine.memberMemory, emit);
  const { resources, runtime } = wanted;
  if (runtime && !engine.runtimes.includes(runtime)) {
    throw new UsageError(`the Docker engine has no runtime "${runtime}"`, {
      remedy: `Install it, or choose one of: ${engine.runtimes.join(", ")}`,
    });
  }
  const unheld = (["memory", "pids", "cpus"] as const).filter(
    (key) => !engine.canLimit[key] && (key !== "cpus" || resources.cpus),
  );
  if (unheld.length > 0) {
    const text =
      `the engine cannot enforce ${unheld.map((key) => `resources.${key}`).join(", ")}, so the agent has no such limit\n` +
      "Its cgroup controllers are missing: see the warnings of docker info. Rootless Docker needs them delegated.";
    emit({ type: "warning", text });
  }
  // The engine drops the other two in silence, but would refuse the container for this one.
  const cpus = engine.canLimit.cpus ? resources.cpus : undefined;
  if ((resources.cpus ?? 0) > engine.cpus) {
    emit({ type: "warning", text: `resources.cpus is ${resources.cpus}, but the engine has only ${engine.cpus}` });
  }
  if ((resources.memory ?? 0) > engine.memory) {
    const has = (engine.memory / 2 ** 30).toFixed(1);
    emit({ type: "warning", text: `resources.memory is more than the ${has} GiB that the engine has` });
  }
  const memory = resources.memory ?? Math.floor((engine.memory * MEMORY_SHARE) / MEMORY_STEP) * MEMORY_STEP;
  const pids = resources.pids ?? Math.max(LEAST_PIDS, engine.cpus * PIDS_PER_CPU);
  return { memory, pids, cpus: cpus && Math.min(cpus, engine.cpus), runtime };
}

function sizeOnCluster({ resources, runtime, workers = 1 }: Wanted, memberMemory: number, emit: Emit): ResourceLimits {
  if (resources.pids) {
    emit({ type: "warning", text: "resources.pids is not enforced: only the kubelet's podPidsLimit limits a pod" });
  }
  const memory = resources.memory ?? memberMemory * (workers === 1 ? 1 : workers + 1);
  return { memory, pids: resources.pids ?? LEAST_PIDS, cpus: resources.cpus, runtime };
}

/** Each member's limits. A single worker and the checker take turns, so each of the two gets the whole. */
export function shareOut(whole: ResourceLimits, workers: number, emit: Emit): ResourceLimits {
  if (workers === 1) return whole;
  const members = workers + 1;
  const memory = Math.floor(whole.memory / members / 2 ** 20) * 2 ** 20;
  const text = `${workers} workers and the checker get ${size(memory)} of memory each`;
  if (memory < LEAST_SHARE) {
    throw new UsageError(`${text}, and need at least ${size(LEAST_SHARE)}`, {
      remedy: "Lower --parallel, raise resources.memory, or give the engine more memory.",
    });
  }
  emit({ type: "info", text });
  // No engine takes less than a hundredth of a core.
  return { ...whole, memory, cpus: whole.cpus && Math.max(0.01, whole.cpus / members) };
}

/** Members that take turns each have the whole limit, so their limits add up to no more than `whole`. */
export function totalMemory(readings: Memory[], whole = Infinity): Memory {
  const total = (key: keyof Memory) => sum(readings.map((reading) => reading[key]));
  return { used: total("used"), limit: Math.min(total("limit"), whole) };
}
