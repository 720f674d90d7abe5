import type { RunPolicy } from "../wire/spec.js";
import { foreignClaimOn, unmetDependencies } from "./claims.js";
import type { TaskState } from "./events.js";
import { isOwnTask, SYNC_TASK } from "./own-tasks.js";
import type { RunState } from "./state.js";
import { begunTasks } from "./workers.js";

export function eligibleTasks(state: RunState, { only }: RunPolicy): TaskState[] {
  const isWanted = (task: TaskState) => only.length === 0 || only.includes(task.id) || isOwnTask(task);
  return [...state.tasks.values()].filter((task) => !task.human && isWanted(task));
}

/** Whether an agent still has to resolve a sync, or a worker still has the work on one. A newer sync waits until then. */
export function isSyncing(state: RunState): boolean {
  return state.tasks.get(SYNC_TASK)?.status === "open" || begunTasks(state).includes(SYNC_TASK);
}

/** After this many iterations without finishing, a task goes behind the others. */
const ITERATIONS_PER_TURN = 10;

/**
 * A sync goes first, so that all other work starts from the user's commits. A pull request's tasks are a turn ahead of
 * the backlog's, because no further comment is read until they have their results.
 */
export function turnOf(task: TaskState): number {
  if (task.sync) return -2;
  return Math.floor((task.iterations ?? 0) / ITERATIONS_PER_TURN) - (isOwnTask(task) ? 1 : 0);
}

/**
 * The tasks that can be worked on: those with the fewest turns first, then by priority and the backlog's order. With
 * several workers, the head of a longer chain of dependants goes before the backlog's order, so that none is left idle.
 */
export function readyTasks(state: RunState, policy: RunPolicy): TaskState[] {
  const rank = (task: TaskState) => task.priority ?? Number.MAX_SAFE_INTEGER;
  const chains = (policy.parallel ?? 1) > 1 ? chainLengths(state) : undefined;
  const chain = ({ id }: TaskState) => chains?.get(id) ?? 0;
  return eligibleTasks(state, policy)
    .filter(
      (task) =>
        task.status === "open" && !foreignClaimOn(state, task.id) && unmetDependencies(state, task).length === 0,
    )
    .sort((a, b) => turnOf(a) - turnOf(b) || rank(a) - rank(b) || chain(b) - chain(a));
}

/** By task, the longest chain of open tasks that wait for it. Tasks in a cycle are left out. */
function chainLengths({ tasks }: RunState): Map<string, number> {
  const open = [...tasks.values()].filter(({ status }) => status === "open");
  const waiting = new Map<string, number>();
  for (const id of open.flatMap(({ dependsOn }) => dependsOn)) waiting.set(id, (waiting.get(id) ?? 0) + 1);
  const lengths = new Map<string, number>();
  // The list grows while it is read: a task joins it once all that wait for it have been seen.
  const ends = open.filter(({ id }) => !waiting.has(id));
  for (const { id, dependsOn } of ends) {
    for (const needed of dependsOn) {
      lengths.set(needed, Math.max(lengths.get(needed) ?? 0, (lengths.get(id) ?? 0) + 1));
      waiting.set(needed, (waiting.get(needed) ?? 0) - 1);
      const task = tasks.get(needed);
      if (task?.status === "open" && waiting.get(needed) === 0) ends.push(task);
    }
  }
  return lengths;
}
