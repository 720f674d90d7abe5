import { count, dollars, duration, list, oneLine } from "../base/format.js";
import type { Notify, Occasion } from "../wire/webhooks.js";
import type { RunEvent, Wait } from "./events.js";
import type { RunState } from "./state.js";

/** One thing that is worth telling. The title is in our words; the text may quote the agent and the backlog. */
export type Notification = {
  occasion: Occasion;
  title: string;
  text: string;
  needsUser: boolean;
  /** The same for programs. */
  facts: object;
};

type News = Omit<Notification, "facts"> & { facts?: object };

const QUOTE_LENGTH = 500;
const TITLE_LENGTH = 120;
/** A wait of this length is news even if the one before it was told. */
const LONG_WAIT_MS = 3_600_000;

/** Gives the notification for each of a run's events that calls for one. `state` must already hold the event. */
export function notifications(state: RunState) {
  let toldWait: Wait["reason"] | undefined;

  function newsOf(event: RunEvent): News | undefined {
    if (event.type === "iteration.finished" && event.result !== "void") toldWait = undefined;
    if (event.type === "run.finished") return state.run > 0 ? ended(state, event) : setupEnded(event);
    if (event.type === "run.ready" && state.run > 0) return started(state);
    if (event.type === "task.blocked") return blocked(state, event);
    if (event.type !== "wait.started" || event.reason === "cooldown") return undefined;
    const ms = event.until - Date.parse(event.time);
    if (event.reason === toldWait && !(event.reason === "usage-limit" && ms >= LONG_WAIT_MS)) return undefined;
    toldWait = event.reason;
    return waiting(state, event, ms);
  }

  return (event: RunEvent, { project, sandbox }: Omit<Notify, "webhooks">): Notification | undefined => {
    const news = newsOf(event);
    if (!news) return undefined;
    const { run, iterations, cost = null } = state;
    const facts = { time: event.time, project, sandbox, run, iterations, cost, tasks: tally(state), ...news.facts };
    return { ...news, title: `${quoted(project, TITLE_LENGTH)}/${sandbox}: ${news.title}`, facts };
  };
}

function started(state: RunState): News {
  const text = `${count(tally(state).open, "open task")} in ${quoted(state.backlog, TITLE_LENGTH)}.`;
  return { occasion: "start", title: `run ${state.run} has started`, text, needsUser: false };
}

function ended(state: RunState, { stopReason, why }: NonNullable<RunState["ending"]>): News {
  const stuck = [...state.tasks.values()].filter(({ status }) => status === "blocked").map(({ id }) => quoted(id, 40));
  const time = duration(state.lastAt - state.startedAt - state.downtime);
  const cost = state.cost === undefined ? "" : `, ${dollars(state.cost)}`;
  const lines = [
    quoted(why),
    `${progress(state)} ${count(state.iterations, "iteration")} in ${time}${cost}.`,
    ...(stuck.length > 0 ? [`Blocked: ${list(stuck)}`] : []),
  ];
  return {
    occasion: "end",
    title: `run ${state.run} ended (${stopReason})`,
    text: lines.join("\n"),
    needsUser: stopReason === "auth" || stopReason === "error",
    facts: { stopReason, why: quoted(why) },
  };
}

function setupEnded({ stopReason, why }: NonNullable<RunState["ending"]>): News | undefined {
  if (stopReason !== "error") return undefined;
  const facts = { stopReason, why: quoted(why) };
  return { occasion: "end", title: "setup failed", text: facts.why, needsUser: true, facts };
}

function blocked(state: RunState, event: { task: string; reason: string }): News {
  const task = {
    id: quoted(event.task, TITLE_LENGTH),
    title: quoted(state.tasks.get(event.task)?.title, TITLE_LENGTH),
  };
  const why = quoted(event.reason);
  const text = `${task.id}: ${task.title}\n${why}\n${progress(state)}`;
  return { occasion: "blocked", title: "a task is blocked", text, needsUser: false, facts: { task, why } };
}

function waiting(state: RunState, wait: Wait, ms: number): News {
  const facts = { reason: wait.reason, until: new Date(wait.until).toISOString(), why: quoted(wait.why) };
  const title =
    wait.reason === "watch" ? "watching for new tasks" : `waiting ${duration(Math.max(0, ms))} (${wait.reason})`;
  return { occasion: "wait", title, text: `${facts.why}\n${progress(state)}`, needsUser: false, facts };
}

function tally({ tasks }: RunState) {
  const counts = { total: tasks.size, done: 0, blocked: 0, open: 0 };
  for (const { status } of tasks.values()) counts[status] += 1;
  return counts;
}

function progress(state: RunState): string {
  const { done, total } = tally(state);
  const unchecked = [...state.tasks.values()].filter((task) => task.status === "done" && task.unchecked).length;
  const red = [...state.failing.keys()].map((name) => quoted(name, 40));
  return [
    `${done} of ${count(total, "task")} done${unchecked > 0 ? ` (${unchecked} unchecked)` : ""}.`,
    ...(red.length > 0 ? [`Red checks: ${list(red)}.`] : []),
  ].join(" ");
}

/** One line, with no control character, no mark that reverses text, and no half of a character. */
function quoted(text = "", length = QUOTE_LENGTH): string {
  return oneLine(text.replace(/[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu, " "), length).replace(/\p{Cs}/gu, "");
}
