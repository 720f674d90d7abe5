import type { RunPolicy } from "../wire/spec.js";
import type { OpenIteration, RunState, WorkerState } from "./state.js";

// The questions that can be asked of what the workers are doing.

export function workerState({ workers }: RunState, worker = 1): WorkerState {
  return workers.get(worker) ?? {};
}

/** The task whose work is in a worker's clone, or is being made there. */
export function taskOf({ open, pending }: WorkerState): string | undefined {
  return open?.task ?? pending;
}

/** The tasks that a worker has begun, and whose work has neither landed nor been set aside. */
export function begunTasks({ workers }: RunState): string[] {
  return [...workers.values()].flatMap((worker) => taskOf(worker) ?? []);
}

export function openIterations({ workers }: RunState): (OpenIteration & { worker: number })[] {
  return [...workers].flatMap(([worker, { open }]) => (open ? { ...open, worker } : []));
}

/** How many iterations may be under way. Each call gets at most that share of what is left of the cost and the tokens. */
export function mostAtOnce({ affordable = Infinity }: RunState, policy: RunPolicy | undefined): number {
  return Math.min(policy?.parallel ?? 1, affordable);
}

/** An iteration that was void gives its number to the next. */
export function nextIterationNumber(state: RunState): number {
  return Math.max(state.lastIteration, ...openIterations(state).map(({ iteration }) => iteration)) + 1;
}

const RACES_BEFORE_RIGHT_OF_WAY = 2;

/**
 * The worker whose next iteration the queue waits for, because its task keeps losing races. Without that, newer tasks that
 * change the same file could overtake it until it is blocked.
 */
export function rightOfWay({ workers, tasks, lost }: RunState): number | undefined {
  const losers = [...workers].flatMap(([worker, its]) =>
    its.lostRaceTask !== undefined && its.lostRaceTask === taskOf(its) && !lost.has(worker)
      ? { worker, races: tasks.get(its.lostRaceTask)?.conflicts ?? 0 }
      : [],
  );
  return losers.filter(({ races }) => races >= RACES_BEFORE_RIGHT_OF_WAY).sort((a, b) => b.races - a.races)[0]?.worker;
}

/** Why an outdated iteration does not count. */
export const OUTDATED = "you have changed or deleted the task since it began";

export type QueuedWork = OpenIteration & Required<Pick<OpenIteration, "queued">> & { worker: number };

/** Work that has passed its checks and needs a reviewer's verdict is not in the queue. */
export function isInQueue({ queued }: OpenIteration): boolean {
  return queued !== undefined && !(queued.review && queued.checkedOn);
}

/**
 * The work that is checked together next: the oldest in the queue, and those behind it that may share its checks. Work
 * that cannot land now keeps its place, and holds nothing up.
 */
export function nextGroup(state: RunState, canLand = (_: QueuedWork) => true): QueuedWork[] {
  const queue = openIterations(state)
    .flatMap(({ queued, ...open }) => (queued && isInQueue({ ...open, queued }) ? { ...open, queued } : []))
    .filter(canLand)
    .sort((a, b) => a.queued.seq - b.queued.seq);
  // Work that a reviewer may yet turn down, or that changes the branch's base, is nothing for others to rest on.
  const goesAlone = ({ task, queued }: QueuedWork) => Boolean(queued.review || state.tasks.get(task)?.sync);
  const [first, ...rest] = queue;
  if (!first) return [];
  return goesAlone(first)
    ? [first]
    : [first, ...rest.filter((work) => !goesAlone(work))].slice(0, first.queued.groupSize);
}
