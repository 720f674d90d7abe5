import { clip } from "../base/format.js";
import { EXTRA_USAGE_REFUSED } from "../wire/agent.js";
import { applyToChecks } from "./checks/state.js";
import type { EventOf, RunEvent, TaskState } from "./events.js";
import { branchMoved, taskRejected } from "./reduce-branch.js";
import type { Outage, RunState, WorkerState } from "./state.js";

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
  // What the user does to the branch after a run is no part of the time that it took.
  if (!state.ending || event.type === "run.finished") state.lastAt = time;
}

function workerOf({ workers }: RunState, number = 1): WorkerState {
  const worker = workers.get(number) ?? {};
  workers.set(number, worker);
  return worker;
}

function applyBody(state: RunState, event: RunEvent, time: number): void {
  const task = "task" in event && event.task !== undefined ? state.tasks.get(event.task) : undefined;
  const worker = workerOf(state, event.worker);
  switch (event.type) {
    case "run.started":
      state.run = event.run;
      state.backlog = event.backlog;
      state.policy = event.policy;
      state.startedAt = time;
      state.good = state.reviewed = event.good;
      state.base = event.base;
      state.landed = structuredClone(event.carried.landed ?? []);
      worker.pending = event.carried.pending;
      for (const { worker: number, ...carried } of event.carried.workers ?? []) state.workers.set(number, carried);
      state.green = new Set(event.carried.green);
      state.red = new Set(event.carried.red);
      state.tasks = new Map(event.carried.tasks.map((carried) => [carried.id, structuredClone(carried)]));
      break;
    case "run.resumed":
      state.policy = event.policy;
      state.downtime += time - state.lastAt;
      // The branch may have moved since.
      for (const { cut } of state.workers.values()) if (cut) cut.from = undefined;
      state.lost.clear();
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
    case "backlog.received":
      state.stale = true;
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
      worker.picked = event.task;
      break;
    case "iteration.started":
      worker.open = { iteration: event.iteration, task: event.task, head: event.head, tree: event.tree };
      worker.last = event.task;
      // The work of the iteration that was cut short belongs to this one.
      if (worker.cut?.task === event.task) Object.assign(worker.open, worker.cut.from);
      state.finalFailures = undefined;
      break;
    case "agent.answering":
      if (event.model) state.models = [...new Set([...(state.models ?? []), event.model])];
      break;
    case "agent.started":
      state.calls = event.call;
      break;
    case "agent.finished":
      agentFinished(state, worker, event, time);
      break;
    case "proxy.denied":
      if (task && event.rule && !task.denied.includes(event.rule) && task.denied.length < MAX_DENIALS) {
        task.denied.push(event.rule);
      }
      break;
    case "landing.queued":
      if (worker.open) worker.open.queued = { ...event.submission, seq: event.seq, groupSize: Infinity };
      break;
    case "landing.split":
      for (const { open } of state.workers.values()) {
        if (open?.queued && event.tasks.includes(open.task)) open.queued.groupSize = Math.ceil(event.tasks.length / 2);
      }
      break;
    case "iteration.finished":
      iterationFinished(state, worker, event, time);
      if (task) recordResult(state, task, event);
      break;
    case "worker.caught-up":
      worker.landed = undefined;
      break;
    case "member.lost":
      state.lost.set(event.member, time);
      break;
    case "member.returned":
      state.lost.delete(event.member);
      break;
    case "request.placed":
      state.requests.push(event.request);
      break;
    case "request.answered":
      state.requests = state.requests.filter(({ id }) => id !== event.id);
      break;
    case "sync.assigned":
      state.tasks.set(event.added.id, structuredClone(event.added));
      break;
    case "branch.moved":
      branchMoved(state, event);
      break;
    case "task.rejected":
      taskRejected(state, event);
      break;
    case "work.shelved":
      worker.cut = worker.pending = undefined;
      state.stale = worker.rolledBack = true;
      if (task) task.rescue = event.rescue;
      break;
    case "setup.repeated":
      worker.rolledBack = undefined;
      break;
    case "task.blocked":
      if (task)
        Object.assign(task, { status: "blocked", reason: event.reason, settledIn: state.run, unreported: true });
      state.gaveUp.delete(event.task);
      worker.picked = worker.pending = undefined;
      state.stalls = 0;
      state.stale = true;
      break;
    case "task.excused":
      taskExcused(state, worker, task, event);
      break;
    case "task.reopened":
      if (task) {
        Object.assign(task, { status: "open", attempts: 0, iterations: 0, settledIn: undefined, denied: [] });
        delete task.conflicts;
      }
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

function taskExcused(
  state: RunState,
  worker: WorkerState,
  task: TaskState | undefined,
  event: EventOf<"task.excused">,
): void {
  if (task) Object.assign(task, { attempts: 0, reason: event.reason, detail: undefined });
  state.failedAttempts = state.failedAttempts.filter((attempt) => attempt.task !== event.task);
  state.gaveUp.delete(event.task);
  state.stalls = 0;
  state.stale = true;
  if (!event.restored) return;
  if (task) task.rescue = undefined;
  worker.pending = event.task;
  worker.rolledBack = true;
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

function agentFinished(
  state: RunState,
  worker: WorkerState,
  { role, result, ms }: EventOf<"agent.finished">,
  at: number,
): void {
  if (result.cost !== undefined) state.cost = (state.cost ?? 0) + result.cost;
  state.tokens.input += result.tokens?.input ?? 0;
  state.tokens.output += result.tokens?.output ?? 0;
  if (result.windows?.length) state.windows = result.windows;
  const { end, session, extraUsage } = result;
  if (role === "work" && worker.open) {
    const { task, head, tree } = worker.open;
    worker.open.result = result;
    worker.cut = session && { task, session, from: { head, tree } };
  }

  // A call that another worker began before an outage was known neither ends that outage nor counts as a retry.
  const known = state.outages.model;
  const isOlder = state.workers.size > 1 && known !== undefined && at - ms < known.at;
  if (end.how === "unauthorized") state.fatal = { reason: "auth", why: end.why, remedy: end.remedy };
  else if (end.how === "misconfigured") state.fatal = { reason: "error", why: end.why, remedy: end.remedy };
  else if (isOlder && (known.limited || end.how !== "limited")) return;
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

function iterationFinished(
  state: RunState,
  worker: WorkerState,
  event: EventOf<"iteration.finished">,
  time: number,
): void {
  const { open } = worker;
  worker.open = undefined;
  state.stale = true;
  if (event.accepted) {
    state.good = event.head;
    worker.landed = event.base;
  }
  const hasWorkLeft = !event.accepted && event.head !== (event.base ?? state.good);
  worker.pending = hasWorkLeft || event.uncommitted ? event.task : undefined;
  if (event.result === "done") worker.picked = undefined;
  if (event.result === "void") return;

  state.iterations += 1;
  state.lastIteration = Math.max(state.lastIteration, event.iteration);
  state.sinceReview += 1;
  state.remarks = undefined;
  state.lastIterationAt = time;
  const { iteration, task, result, reason, failedChecks } = event;
  const isIdle = event.head === open?.head && result !== "done" && !event.uncommitted && !event.lostRace;
  state.stalls = isIdle ? state.stalls + 1 : 0;
  state.failedAttempts =
    result === "done" || result === "progress"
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
  if (event.lostRace) task.conflicts = (task.conflicts ?? 0) + 1;
  else task.unreported = true;
  if (event.accepted) {
    task.commits.push(...event.accepted.commits);
    task.worked ||= event.accepted.worked;
    task.flags = [...new Set([...task.flags, ...(event.flags ?? [])])];
  }
  if (event.result === "failed") task.attempts += 1;
  if (event.result === "progress" && state.openEnded) task.attempts = 0;
  if (event.result === "gave-up") state.gaveUp.add(task.id);
  if (event.result === "done") {
    task.status = "done";
    task.settledIn = state.run;
    task.unchecked = event.accepted?.passed.length === 0 || task.failedChecks !== undefined;
    delete task.rejected;
  }
}
