import type { Task } from "../../backlog/task.js";
import { list } from "../../base/format.js";
import type { BacklogChanges } from "../../wire/steering.js";
import type { RunState } from "../state.js";

/** What the user has changed from one version of the backlog to the next. What came from this run is no change. */
export function backlogChanges(state: RunState, before: Task[], now: Task[]): BacklogChanges {
  const earlier = new Map(before.map((task) => [task.id, task]));
  const ids = new Set(now.map(({ id }) => id));
  const removed = before.flatMap(({ id }) => (ids.has(id) || state.tasks.get(id)?.status === "done" ? [] : id));
  const [added, changed, rewritten]: [string[], string[], string[]] = [[], [], []];
  for (const task of now) {
    const [old, known] = [earlier.get(task.id), state.tasks.get(task.id)];
    if (!old) {
      if (known?.title !== task.title) added.push(task.id);
      continue;
    }
    const hasNewStatus = task.status !== old.status && task.status !== known?.status;
    const isRewritten = hasNewStatus || instructions(task) !== instructions(old);
    if (isRewritten) rewritten.push(task.id);
    if (isRewritten || scheduling(task) !== scheduling(old)) changed.push(task.id);
  }
  const underWay = new Set([...state.workers.values()].map(({ open, cut }) => (open ?? cut)?.task));
  const outdated = [...rewritten, ...removed].filter((id) => underWay.has(id));
  return { added, changed, removed, outdated };
}

/** Such as "new: a, b; deleted: c". It is empty where no task differs. */
export function describeChanges({ added, changed, removed }: BacklogChanges): string {
  return Object.entries({ new: added, changed, deleted: removed })
    .flatMap(([label, ids]) => (ids.length > 0 ? `${label}: ${list(ids, 20)}` : []))
    .join("; ");
}

function instructions({ title, body, verify, human }: Task): string {
  return JSON.stringify([title, body, verify, human]);
}

function scheduling({ priority, dependsOn, model }: Task): string {
  return JSON.stringify([priority, dependsOn, model]);
}
