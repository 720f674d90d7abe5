import type { Task, TaskSummary } from "../../backlog/task.js";
import { isAnswered } from "../blocks.js";
import type { EventBody, TaskState } from "../events.js";
import { isOwnTask } from "../own-tasks.js";
import type { BacklogContent } from "../prompt.js";
import type { RunState } from "../state.js";
import { isSameTitle } from "./titles.js";

type BacklogRead = Extract<EventBody, { type: "backlog.read" }>;
type Reopening = Extract<EventBody, { type: "task.reopened" }>;

/**
 * Compares the backlog's content with the journal, and returns the event that records the differences. Content that the
 * agent could have edited is not `trusted`, so the journal then keeps each known task's status, Verify commands,
 * owner and model. Nor can the agent choose the model, and so the price, for a task that it adds.
 */
export function reconcile(state: RunState, content: BacklogContent, trusted: boolean): BacklogRead {
  const tasks: BacklogRead["tasks"] = [];
  for (const task of content.tasks.values()) {
    const known = state.tasks.get(task.id);
    const { body: _, ...read } = task;
    const summary = known?.reopened && !task.reopened ? { ...read, reopened: known.reopened } : read;
    if (!known) tasks.push(trusted ? summary : { ...summary, added: true, model: undefined });
    else if (trusted && startsAfresh(known, task, content)) tasks.push({ ...read, afresh: true });
    else {
      const merged = trusted
        ? { ...summary, status: ownsStatus(state, known, task) ? known.status : task.status }
        : {
            ...summary,
            title: known.title,
            status: known.status,
            verify: known.verify,
            human: known.human,
            model: known.model,
          };
      if (fingerprint(merged) !== fingerprint(known)) tasks.push(merged);
    }
  }

  // A finished task may leave the backlog: an issue is closed, a line is tidied away.
  // A blocked one that the user deletes from a file is no longer wanted.
  const isFinished = ({ settledIn, status, added }: TaskState) =>
    settledIn === state.run && (status === "done" || added || content.lastingIds);
  const awaitsReport = ({ unreported, status }: TaskState) => unreported && (content.lastingIds || status === "done");
  const stays = (task: TaskState) => !trusted || isFinished(task) || awaitsReport(task) || isOwnTask(task);
  const gone = [...state.tasks.values()].filter((task) => !content.tasks.has(task.id) && stays(task));
  const order = [...gone.map(({ id }) => id), ...content.tasks.keys()];
  // New tasks go last by default, so the order of a long backlog is recorded only if it differs from that.
  const implied = [...state.tasks.keys(), ...tasks.map(({ id }) => id).filter((id) => !state.tasks.has(id))];
  const same = order.length === implied.length && order.every((id, index) => id === implied[index]);
  return { type: "backlog.read", tasks, order: same ? undefined : order, openEnded: content.openEnded };
}

/** Whether the journal knows better than the user's backlog, which may have a status from an earlier merge. */
function ownsStatus({ reopened }: RunState, known: TaskState, { status }: Task): boolean {
  const isReopened = reopened.has(known.id) || isAnswered(known);
  return (
    known.rejected !== undefined ||
    (known.settledIn !== undefined && status !== "done") ||
    (isReopened && status === "blocked")
  );
}

/** Whether this event is worth recording. A run that watches reads the same backlog all night. */
export function hasChanges(state: RunState, { tasks, order, openEnded }: BacklogRead): boolean {
  const isAwaited = state.stale || state.outages.backlog !== undefined;
  return isAwaited || tasks.length > 0 || order !== undefined || openEnded !== state.openEnded;
}

/** The events with which `up --retry` reopens blocked tasks. Each keeps its reason and output for its next prompt. */
export function reopenings(state: RunState, retry: boolean | undefined, only: string[]): Reopening[] {
  return [...state.tasks.values()]
    .filter(({ id, status }) => retry && status === "blocked" && (only.length === 0 || only.includes(id)))
    .map(({ id }) => ({ type: "task.reopened", task: id }));
}

/** Whether the id now names another task, or the user has reopened what this sandbox had done or blocked. */
function startsAfresh(known: TaskState, task: Task, { lastingIds }: BacklogContent): boolean {
  const isReopened = known.settledIn !== undefined && task.reopened !== undefined && task.reopened !== known.reopened;
  return isReopened || (!lastingIds && !isSameTitle(task.id, known.title, task.title));
}

function fingerprint(task: TaskSummary): string {
  const { title, status, priority, dependsOn, closedBlockers, human, verify, reopened, model } = task;
  return JSON.stringify([title, status, priority, dependsOn, closedBlockers, human, verify, reopened, model]);
}
