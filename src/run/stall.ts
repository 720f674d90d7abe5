import { groupBy } from "../base/collections.js";
import { count, oneLine } from "../base/format.js";
import type { Limits } from "../wire/spec.js";
import type { FailedAttempt, RunState } from "./state.js";

/** Why the run is getting nowhere, if it is. */
export function stallReason(
  { stalls, failedAttempts, questions, tasks }: RunState,
  limits: Limits,
): string | undefined {
  if (stalls >= limits.stalls) {
    return `${count(stalls, "iteration")} in a row changed nothing${commonestCause(failedAttempts.slice(-stalls))}`;
  }

  // One hard task says nothing about the others, however low the limit is.
  const enoughTasks = Math.max(2, limits.stalls);
  const lastOfEach = new Map(failedAttempts.map((attempt) => [attempt.task, attempt]));
  const blocked = [...lastOfEach.values()].filter(({ task }) => tasks.get(task)?.status === "blocked");
  const recent = blocked.slice(-enoughTasks);
  const last = recent.at(-1);
  if (last && recent.length === enoughTasks && new Set(recent.map(causeKey)).size === 1) {
    return `${count(enoughTasks, "task")} in a row were blocked for the same reason: ${oneLine(last.reason, 200)}`;
  }

  const most = limits.attempts * enoughTasks;
  if (questions > most) return `the agent asked ${count(questions, "question")} in a row, and finished nothing`;
  if (failedAttempts.length <= most) return undefined;
  return `${count(failedAttempts.length, "iteration")} in a row failed, on ${count(lastOfEach.size, "task")}${commonestCause(failedAttempts)}`;
}

/** A key that is equal for failures with one cause. It leaves out the task's id, and numbers such as times and ports. */
function causeKey({ task, reason, failedChecks }: FailedAttempt): string {
  const text = failedChecks?.join(" ") ?? reason;
  return ` ${text} `.replaceAll('"', " ").replaceAll(` ${task} `, " ").replace(/\d+/g, "0");
}

function commonestCause(failedAttempts: FailedAttempt[]): string {
  const groups = groupBy(failedAttempts, causeKey);
  const [commonest = []] = [...groups.values()].sort((a, b) => b.length - a.length);
  const example = commonest.at(-1);
  if (!example) return "";
  return `; the cause in ${commonest.length} of them: ${oneLine(example.reason, 200)}`;
}
