import { list, shellWord } from "../base/format.js";
import type { Reply } from "../wire/requests.js";
import type { Refusal } from "../wire/steering.js";
import { unmetDependencies } from "./claims.js";
import type { EventBody, TaskState } from "./events.js";
import { eligibleTasks } from "./ready.js";
import type { RunState } from "./state.js";

// What a note or an answer adds to the journal, and when an agent will read it.

type EventsAndReply<Name extends "tell" | "answer"> = { events: EventBody[]; reply: Reply<Name> };

export function noteOutcome(state: RunState, isGoing: boolean, text: string, id?: string): EventsAndReply<"tell"> {
  const task = id === undefined ? undefined : findTask(state, id);
  if (id !== undefined && !task) return refuse(noSuchTask(state, id));
  if (task?.status === "done") {
    const remedy = `To have it done again: sandbox reject ${shellWord(task.id)} --why '...'`;
    return refuse({ why: `${task.id} is done, so no agent would read the note`, remedy });
  }
  const soonest = willTake(state, isGoing, task) ? "next-prompt" : "next-run";
  const when = task && isBlocked(state, task) ? "once-reopened" : soonest;
  return {
    events: [{ type: "note.added", text, task: task?.id }],
    reply: { task: task?.id ?? null, when, reached: [], missed: [] },
  };
}

export function answerOutcome(state: RunState, isGoing: boolean, text: string, id: string): EventsAndReply<"answer"> {
  const task = findTask(state, id);
  if (!task) return refuse(noSuchTask(state, id));
  if (!isBlocked(state, task)) return refuse(notBlocked(state, task));
  const soonest = willTake(state, isGoing, task) ? "this-run" : "next-run";
  return {
    events: [
      { type: "note.added", text, task: task.id, answers: task.reason ?? "the backlog marks it as blocked" },
      { type: "task.reopened", task: task.id },
    ],
    reply: {
      task: task.id,
      question: task.question ?? null,
      when: task.human ? "never" : soonest,
      waitingFor: unmetDependencies(state, task),
    },
  };
}

/** The user sees a question as soon as it is asked, which is before the task's work has been set aside. */
function isBlocked({ gaveUp }: RunState, { id, status, question }: TaskState): boolean {
  return status === "blocked" || (status === "open" && (question !== undefined || gaveUp.has(id)));
}

function willTake(state: RunState, isGoing: boolean, task: TaskState | undefined): boolean {
  if (!isGoing || state.stopping) return false;
  return !task || !state.policy || eligibleTasks(state, state.policy).includes(task);
}

/** The id may be typed in another case, and an issue's with its #. */
function findTask({ tasks }: RunState, given: string): TaskState | undefined {
  const bare = given.replace(/^#(?=\d+$)/, "").toLowerCase();
  return tasks.get(given) ?? [...tasks.values()].find(({ id }) => id.toLowerCase() === bare);
}

function refuse(refused: Refusal) {
  return { events: [], reply: { refused } };
}

function noSuchTask({ tasks, run }: RunState, id: string): Refusal {
  const left = [...tasks.values()].filter(({ status }) => status !== "done").map((task) => task.id);
  return {
    why: `run ${run} has no task ${JSON.stringify(id)}`,
    detail: left.length > 0 ? `The tasks that are not done are: ${list(left, 20)}` : undefined,
    remedy: "If you have just added it to the backlog, run `sandbox up` first.",
  };
}

function notBlocked(state: RunState, { id, status }: TaskState): Refusal {
  const blocked = [...state.tasks.values()].filter((task) => isBlocked(state, task)).map((task) => task.id);
  return {
    why: `${id} is ${status}, and only a blocked task takes an answer`,
    detail: blocked.length > 0 ? `The blocked tasks are: ${list(blocked, 20)}` : "No task is blocked.",
    remedy:
      status === "done"
        ? `To have it done again: sandbox reject ${shellWord(id)} --why '...'`
        : `To add to its prompt: sandbox tell --task ${shellWord(id)} '...'`,
  };
}
