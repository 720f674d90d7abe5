import { count, dollars, duration, list, oneLine } from "../base/format.js";
import type { Notify, Occasion } from "../wire/webhooks.js";
import { answerCommand, isAsking } from "./blocks.js";
import type { EventOf, RunEvent, TaskState, Wait } from "./events.js";
import { isFailure } from "./results.js";
import type { RunState } from "./state.js";
import { countTasks } from "./summary.js";

/** A message for the webhooks. Its title is in our own words, but its text may quote the agent and the backlog. */
export type Notification = {
  occasion: Occasion;
  title: string;
  text: string;
  needsUser: boolean;
  /** The message's content as data, for the JSON format. */
  facts: object;
};

type Message = Omit<Notification, "facts"> & { facts?: object };

const QUOTE_LENGTH = 500;
/** With this, a message still fits the 4,096 bytes of ntfy in most scripts. */
const QUESTION_LENGTH = 1_000;
const TITLE_LENGTH = 120;
/** A usage limit of this length is announced even if the wait before it was announced too. */
const LONG_WAIT_MS = 3_600_000;

/**
 * Returns a function that makes the notification for an event, if it needs one. `state` must already hold the event.
 */
export function notifications(state: RunState) {
  let announcedWait: Wait["reason"] | undefined;
  const announcedProblems = new Set<string>();

  function pullMessage({ pull: { url, problems } }: EventOf<"pull.updated">): Message | undefined {
    // The lines after the first quote GitHub, and may differ at each try.
    const headOf = (problem: string) => problem.replace(/\n.*/s, "");
    const news = problems.filter((problem) => !announcedProblems.has(headOf(problem)));
    for (const problem of news) announcedProblems.add(headOf(problem));
    if (news.length === 0) return undefined;
    const why = sanitize(news.join(" "));
    const text = url ? `${why}\n${sanitize(url)}` : why;
    return {
      occasion: "blocked",
      title: "the pull request is not current",
      text,
      needsUser: true,
      facts: { why, url },
    };
  }

  function messageFor(event: RunEvent, sandbox: string): Message | undefined {
    if (event.type === "iteration.finished" && event.result !== "void") announcedWait = undefined;
    if (event.type === "run.finished") return state.run > 0 ? ended(state, event) : setupEnded(event);
    if (event.type === "run.ready" && state.run > 0) return started(state);
    if (event.type === "task.blocked") return blocked(state, event, sandbox);
    if (event.type === "pull.updated") return pullMessage(event);
    if (event.type !== "wait.started" || event.reason === "cooldown") return undefined;
    const ms = event.until - Date.parse(event.time);
    if (event.reason === announcedWait && !(event.reason === "usage-limit" && ms >= LONG_WAIT_MS)) return undefined;
    announcedWait = event.reason;
    return waiting(state, event, ms);
  }

  return (event: RunEvent, { project, sandbox }: Omit<Notify, "webhooks">): Notification | undefined => {
    const message = messageFor(event, sandbox);
    if (!message) return undefined;
    const { run, iterations, cost = null } = state;
    const tasks = countTasks(state.tasks.values());
    const facts = { time: event.time, project, sandbox, run, iterations, cost, tasks, ...message.facts };
    return { ...message, title: `${sanitize(project, TITLE_LENGTH)}/${sandbox}: ${message.title}`, facts };
  };
}

function started(state: RunState): Message {
  const text = `${count(countTasks(state.tasks.values()).open, "open task")} in ${sanitize(state.backlog, TITLE_LENGTH)}.`;
  return { occasion: "start", title: `run ${state.run} has started`, text, needsUser: false };
}

function ended(state: RunState, { stopReason, why }: NonNullable<RunState["ending"]>): Message {
  const idsOf = (test: (task: TaskState) => boolean) =>
    [...state.tasks.values()].filter(test).map(({ id }) => sanitize(id, 40));
  const [stuck, asking] = [idsOf((task) => task.status === "blocked" && !isAsking(task)), idsOf(isAsking)];
  const time = duration(state.lastAt - state.startedAt - state.downtime);
  const cost = state.cost === undefined ? "" : `, ${dollars(state.cost)}`;
  const lines = [
    sanitize(why),
    `${progressLine(state)} ${count(state.iterations, "iteration")} in ${time}${cost}.`,
    ...(stuck.length > 0 ? [`Blocked: ${list(stuck)}`] : []),
    ...(asking.length > 0 ? [`Waiting for your answer: ${list(asking)}`] : []),
    ...(state.pull?.url ? [`Pull request: ${sanitize(state.pull.url)}`] : []),
  ];
  return {
    occasion: "end",
    title: `run ${state.run} ended (${stopReason})`,
    text: lines.join("\n"),
    needsUser: isFailure(stopReason),
    facts: { stopReason, why: sanitize(why) },
  };
}

function setupEnded({ stopReason, why }: NonNullable<RunState["ending"]>): Message | undefined {
  if (stopReason !== "error") return undefined;
  const facts = { stopReason, why: sanitize(why) };
  return { occasion: "end", title: "setup failed", text: facts.why, needsUser: true, facts };
}

function blocked(state: RunState, event: EventOf<"task.blocked">, sandbox: string): Message {
  const task = {
    id: sanitize(event.task, TITLE_LENGTH),
    title: sanitize(state.tasks.get(event.task)?.title, TITLE_LENGTH),
  };
  const why = sanitize(event.reason);
  if (event.question !== undefined) {
    const [question, answer] = [sanitize(event.question, QUESTION_LENGTH), answerCommand(sandbox, task.id)];
    const text = `${task.id}: ${task.title}\n${question}\nTo answer: ${answer}\n${progressLine(state)}`;
    const facts = { task, why, question, answer };
    return { occasion: "blocked", title: "a task has a question", text, needsUser: true, facts };
  }
  const text = `${task.id}: ${task.title}\n${why}\n${progressLine(state)}`;
  return { occasion: "blocked", title: "a task is blocked", text, needsUser: false, facts: { task, why } };
}

function waiting(state: RunState, wait: Wait, ms: number): Message {
  const facts = { reason: wait.reason, until: new Date(wait.until).toISOString(), why: sanitize(wait.why) };
  const title =
    wait.reason === "watch" ? "watching for new tasks" : `waiting ${duration(Math.max(0, ms))} (${wait.reason})`;
  return { occasion: "wait", title, text: `${facts.why}\n${progressLine(state)}`, needsUser: false, facts };
}

function progressLine(state: RunState): string {
  const { done, total } = countTasks(state.tasks.values());
  const unchecked = [...state.tasks.values()].filter((task) => task.status === "done" && task.unchecked).length;
  const red = [...state.failing.keys()].map((name) => sanitize(name, 40));
  return [
    `${done} of ${count(total, "task")} done${unchecked > 0 ? ` (${unchecked} unchecked)` : ""}.`,
    ...(red.length > 0 ? [`Red checks: ${list(red)}.`] : []),
  ].join(" ");
}

/** One line, with no control character, no mark that reverses text, and no half of a character. */
function sanitize(text = "", length = QUOTE_LENGTH): string {
  return oneLine(text.replace(/[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu, " "), length).replace(/\p{Cs}/gu, "");
}
