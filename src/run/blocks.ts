import { count, shellWord } from "../base/format.js";
import { DEFAULT_CONFLICT_LIMIT, type Limits } from "../wire/spec.js";
import type { TaskState } from "./events.js";
import { tooManyRestartsOf } from "./restarts.js";
import type { RunState } from "./state.js";
import type { Step } from "./steps.js";
import { taskOf, workerState } from "./workers.js";

/** The tasks that get no further attempt. Each is blocked in the worker that had it, once that is between iterations. */
export function dueBlocks(state: RunState, limits: Limits): Extract<Step, { do: "block" }>[] {
  return [...state.tasks.values()].flatMap((task) => {
    const reason = task.status === "open" ? reasonToBlock(state, task, limits) : undefined;
    if (reason === undefined) return [];
    const [worker = 1] = [...state.workers].find(([, its]) => (taskOf(its) ?? its.last) === task.id) ?? [];
    const { open, pending = task.id } = workerState(state, worker);
    return open || pending !== task.id ? [] : { do: "block", worker, task, reason };
  });
}

export function reasonToBlock(state: RunState, task: TaskState, limits: Limits): string | undefined {
  if (state.gaveUp.has(task.id) || task.question !== undefined) return task.reason ?? "the agent gave up";
  if (task.attempts >= limits.attempts) return `${count(task.attempts, "attempt")} failed; the last: ${task.reason}`;
  const restarts = tooManyRestartsOf(state, task.id);
  if (restarts) return restarts;
  const { conflicts = 0 } = task;
  if (conflicts < (limits.conflicts ?? DEFAULT_CONFLICT_LIMIT)) return undefined;
  return `other work landed first ${count(conflicts, "time")} (limits.conflicts); the last: ${task.reason}`;
}

/** Whether the task is blocked by a question to the user, and not by a failure. */
export function isAsking({ status, question }: Pick<TaskState, "status" | "question">): boolean {
  return status === "blocked" && question !== undefined;
}

export function isAnswered({ notes = [] }: Pick<TaskState, "notes">): boolean {
  return notes.some(({ answers }) => answers !== undefined);
}

export function answerCommand(sandbox: string, task: string): string {
  return `sandbox answer ${shellWord(task)} '...' --name ${sandbox}`;
}
