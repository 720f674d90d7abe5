import { count, oneLine } from "../base/format.js";
import type { Limits } from "../wire/spec.js";
import type { RunState, Setback } from "./state.js";

/** Why the run is getting nowhere, if it is. */
export function stallReason({ stalls, setbacks, tasks }: RunState, limits: Limits): string | undefined {
  if (stalls >= limits.stalls) {
    return `${count(stalls, "iteration")} in a row changed nothing${commonestCause(setbacks.slice(-stalls))}`;
  }

  // One hard task says nothing about the others, however low the limit is.
  const enoughTasks = Math.max(2, limits.stalls);
  const lastOfEach = new Map(setbacks.map((setback) => [setback.task, setback]));
  const blocked = [...lastOfEach.values()].filter(({ task }) => tasks.get(task)?.status === "blocked");
  const recent = blocked.slice(-enoughTasks);
  const last = recent.at(-1);
  if (last && recent.length === enoughTasks && new Set(recent.map(causeOf)).size === 1) {
    return `${count(enoughTasks, "task")} in a row were blocked for the same reason: ${oneLine(last.reason, 200)}`;
  }

  if (setbacks.length <= limits.attempts * enoughTasks) return undefined;
  return `${count(setbacks.length, "iteration")} in a row failed, on ${count(lastOfEach.size, "task")}${commonestCause(setbacks)}`;
}

/** The reason without what differs from task to task: the task's id, and numbers such as times and ports. */
function causeOf({ task, reason }: Setback): string {
  return reason.replaceAll(`verify ${task}`, "verify").replaceAll(` ${task} `, " ").replace(/\d+/g, "0");
}

function commonestCause(setbacks: Setback[]): string {
  const groups = new Map<string, Setback[]>();
  for (const setback of setbacks) groups.set(causeOf(setback), [...(groups.get(causeOf(setback)) ?? []), setback]);
  const [commonest = []] = [...groups.values()].sort((a, b) => b.length - a.length);
  const example = commonest.at(-1);
  if (!example) return "";
  return `; the cause in ${commonest.length} of them: ${oneLine(example.reason, 200)}`;
}
