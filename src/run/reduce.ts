import { clip } from "../base/format.js";
import { EXTRA_USAGE_REFUSED } from "../wire/agent.js";
import { applyToChecks } from "./checks/state.js";
import type { EventOf, RunEvent, TaskState } from "./events.js";
import type { Outage, RunState } from "./state.js";

const MAX_RECENT_ITERATIONS = 3;
const RECENT_MESSAGE_LENGTH = 800;
const MAX_DENIALS = 20;

/** Adds an event to the state, in place: a copy per event would not scale to long backlogs. */
export function applyEvent(state: RunState, event: RunEvent): void {
  const time = Date.parse(event.time);
  // This event is written when the runner restarts, so its time must not count as time that the run was going on.
  if (event.type === "run.interrupted") {
    state.interrupted = true;
    return;
  }
  // A delivery can fail at any moment, even after the run, so this event neither moves `lastAt` nor ends a wait.
  if (event.type === "notification.failed") {
    if (!event.again) state.undelivered = { ...state.undelivered, [event.webhook]: event.why };
    return;
  }
  // A wait goes on by the wall clock, so sleep does not end it.
  if (event.type === "run.slept") {
    state.downtime += event.ms;
    state.lastAt = time;
    return;
  }
  if (event.type !== "run.stopping" && event.type !== "proxy.denied" && event.type !== "claims.read")
    state.waiting = undefined;
  applyToChecks(state, event);
  applyBody(state, event, time);
  state.lastAt = time;
}

function applyBody(state: RunState, event: RunEvent, time: number): void {
  const task = "task" in event && event.task !== undefined ? state.tasks.get(event.task) : undefined;
  switch (event.type) {
    case "run.started":
      state.run = event.run;
      state.backlog = event.backlog;
      state.policy = event.policy;
      state.startedAt = time;
      state.good = state.reviewed = event.good;
      state.pending = event.carried.pending;
      state.green = new Set(event.carried.green);
      state.red = new Set(event.carried.red);
      state.tasks = new Map(event.carried.tasks.map((carried) => [carried.id, structuredClone(carried)]));
      break;
    case "run.resumed":
      state.policy = event.policy;
      state.downtime += time - state.lastAt;
      // The branch may have moved since.
      if (state.cut) state.cut.from = undefined;
      state.interrupted = state.ready = false;
      state.stopping = state.fatal = state.finalFailures = undefined;
      state.stale = true;
      state.claimed.clear();
      break;
    case "run.ready":
      state.ready = true;
      break;
    case "run.stopping":
      if (state.stopping !== "now") state.stopping = event.now ? "now" : "after-iteration";
      break;
    case "run.finished":
      state.ending = event;
      break;
    case "backlog.read":
      backlogRead(state, event);
      break;
    case "backlog.unavailable":
      state.stale = true;
      noteOutage(state, "backlog", {
        at: time,
        why: event.why,
        limited: !!event.resetsAt,
        resetsAt: event.resetsAt,
      });
      break;
    case "claims.read":
      claimsRead(state, event);
      break;
    case "claims.won":
      state.claimed.add(event.task);
      endOutage(state, "backlog");
      break;
    case "task.picked":
      state.picked = event.task;
      break;
    case "iteration.started":
      state.open = { iteration: event.iteration, task: event.task, head: event.head, tree: event.tree };
      // The work of the iteration that was cut short belongs to this one.
      if (state.cut?.task === event.task) Object.assign(state.open, state.cut.from);
      state.finalFailures = undefined;
      break;
    case "agent.answering":
      if (event.model) state.models = [...new Set([...(state.models ?? []), event.model])];
      break;
    case "agent.started":
      state.calls = event.call;
      break;
    case "agent.finished":
      agentFinished(state, event, time);
      break;
    case "proxy.denied":
      if (task && event.rule && !task.denied.includes(event.rule) && task.denied.length < MAX_DENIALS) {
        task.denied.push(event.rule);
      }
      break;
    case "iteration.finished":
      iterationFinished(state, event, time);
      if (task) recordResult(state, task, event);
      break;
    case "work.shelved":
      state.cut = undefined;
      state.pending = undefined;
      state.stale = state.rolledBack = true;
      if (task) task.rescue = event.rescue;
      break;
    case "setup.repeated":
      state.rolledBack = undefined;
      break;
    case "task.blocked":
      if (task)
        Object.assign(task, { status: "blocked", reason: event.reason, settledIn: state.run, unreported: true });
      state.gaveUp = state.picked = state.pending = undefined;
      state.stalls = 0;
      state.stale = true;
      break;
    case "task.excused":
      taskExcused(state, task, event);
      break;
    case "task.reopened":
      if (task) Object.assign(task, { status: "open", attempts: 0, iterations: 0, settledIn: undefined, denied: [] });
      state.stale = true;
      break;
    case "task.reported":
      if (task) task.unreported = undefined;
      endOutage(state, "backlog");
      break;
    case "review.finished":
      state.sinceReview = 0;
      state.remarks = event.remarks;
      if (event.understood) state.reviewed = state.good;
      state.stale = true;
      break;
    case "wait.started":
      state.waiting = { until: event.until, reason: event.reason, why: event.why };
      // A watch reads the backlog itself.
      state.stale = event.reason !== "watch";
      break;
  }
}

function taskExcused(state: RunState, task: TaskState | undefined, event: EventOf<"task.excused">): void {
  if (task) Object.assign(task, { attempts: 0, reason: event.reason, detail: undefined });
  state.failedAttempts = state.failedAttempts.filter((attempt) => attempt.task !== event.task);
  state.gaveUp = undefined;
  state.stalls = 0;
  state.stale = true;
  if (!event.restored) return;
  if (task) task.rescue = undefined;
  state.pending = event.task;
  state.rolledBack = true;
}

function backlogRead(state: RunState, event: EventOf<"backlog.read">): void {
  for (const { afresh, ...task } of event.tasks) {
    const known = afresh ? undefined : state.tasks.get(task.id);
    if (known?.status !== "open") state.claimed.delete(task.id);
    state.tasks.set(task.id, {
      attempts: 0,
      commits: [],
      flags: [],
      denied: [],
      ...known,
      priority: undefined,
      closedBlockers: undefined,
      ...task,
    });
  }
  if (event.order) {
    const before = state.tasks;
    state.tasks = new Map();
    for (const id of event.order) {
      const task = before.get(id);
      if (task) state.tasks.set(id, task);
    }
  }
  state.openEnded = event.openEnded;
  state.stale = false;
  endOutage(state, "backlog");
}

function claimsRead(state: RunState, { taken, freed }: EventOf<"claims.read">): void {
  state.foreignClaims ??= new Map();
  for (const id of freed) state.foreignClaims.delete(id);
  for (const { task, ...claim } of taken) {
    state.foreignClaims.set(task, claim);
    state.claimed.delete(task);
  }
}

function agentFinished(state: RunState, { role, result }: EventOf<"agent.finished">, at: number): void {
  if (result.cost !== undefined) state.cost = (state.cost ?? 0) + result.cost;
  state.tokens.input += result.tokens?.input ?? 0;
  state.tokens.output += result.tokens?.output ?? 0;
  if (result.windows?.length) state.windows = result.windows;
  const { end, session, extraUsage } = result;
  if (role === "work" && state.open) {
    const { task, head, tree } = state.open;
    state.open.result = result;
    state.cut = session && { task, session, from: { head, tree } };
  }

  if (end.how === "unauthorized") state.fatal = { reason: "auth", why: end.why, remedy: end.remedy };
  else if (end.how === "misconfigured") state.fatal = { reason: "error", why: end.why, remedy: end.remedy };
  else if (end.how === "unavailable") noteOutage(state, "model", { at, why: end.why, limited: false });
  else if (end.how === "limited")
    noteOutage(state, "model", { at, why: end.why, limited: true, resetsAt: end.resetsAt });
  else if (extraUsage) noteOutage(state, "model", { at, why: EXTRA_USAGE_REFUSED, limited: true, ...extraUsage });
  else endOutage(state, "model");
}

function noteOutage({ outages }: RunState, of: keyof RunState["outages"], outage: Omit<Outage, "count">): void {
  const before = outages[of];
  outages[of] = { ...outage, count: before?.limited === outage.limited ? before.count + 1 : 1 };
}

function endOutage({ outages }: RunState, of: keyof RunState["outages"]): void {
  delete outages[of];
}

function iterationFinished(state: RunState, event: EventOf<"iteration.finished">, time: number): void {
  const open = state.open;
  state.open = undefined;
  state.stale = true;
  if (event.accepted) state.good = event.head;
  state.pending = event.head === state.good && !event.uncommitted ? undefined : event.task;
  if (event.result === "void") return;

  state.iterations = event.iteration;
  state.sinceReview += 1;
  state.remarks = undefined;
  state.lastIterationAt = time;
  const { iteration, task, result, reason, failedChecks } = event;
  state.stalls = event.head === open?.head && result !== "done" && !event.uncommitted ? state.stalls + 1 : 0;
  state.failedAttempts = event.accepted
    ? []
    : [...state.failedAttempts, { task, reason: reason ?? result, failedChecks }];
  const message = clip(open?.result?.message.trim() ?? "", RECENT_MESSAGE_LENGTH);
  state.recentIterations = [...state.recentIterations, { iteration, task, result, reason, message }].slice(
    -MAX_RECENT_ITERATIONS,
  );
}

function recordResult(state: RunState, task: TaskState, event: EventOf<"iteration.finished">): void {
  if (event.result === "void") return;
  task.iterations = (task.iterations ?? 0) + 1;
  task.reason = event.reason;
  task.detail = event.detail;
  task.unreported = true;
  if (event.accepted) {
    task.commits.push(...event.accepted.commits);
    task.worked ||= event.accepted.worked;
    task.flags = [...new Set([...task.flags, ...(event.flags ?? [])])];
  }
  if (event.result === "failed") task.attempts += 1;
  if (event.result === "progress" && state.openEnded) task.attempts = 0;
  if (event.result === "gave-up") state.gaveUp = task.id;
  if (event.result === "done") {
    task.status = "done";
    task.settledIn = state.run;
    task.unchecked = event.accepted?.passed.length === 0 || task.failedChecks !== undefined;
    state.picked = undefined;
  }
}
