import { applyToChecks } from "./checks/state.js";
import type { RunEvent } from "./events.js";
import { applyToBacklog } from "./reduce-backlog.js";
import { applyToBranch } from "./reduce-branch.js";
import { applyToCalls } from "./reduce-calls.js";
import { applyToNotes } from "./reduce-notes.js";
import { applyToTasks } from "./reduce-tasks.js";
import { applyToWorkers } from "./reduce-workers.js";
import { applyToRestarts } from "./restarts.js";
import type { RunState, WorkerState } from "./state.js";

/** Any other event ends a wait. */
const KEEPS_WAITING: ReadonlySet<string> = new Set(["run.stopping", "proxy.denied", "claims.read", "note.added"]);

/** Adds an event to the state, in place: a copy per event would not scale to long backlogs. */
export function applyEvent(state: RunState, event: RunEvent): void {
  const time = Date.parse(event.time);
  applyToRestarts(state, event);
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
  // The pull request is kept beside the run, and says nothing of what that is doing.
  if (event.type === "pull.updated") {
    state.pull = event.pull;
    return;
  }
  // A wait goes on by the wall clock, so sleep does not end it.
  if (event.type === "run.slept") {
    state.downtime += event.ms;
    state.lastAt = time;
    return;
  }
  if (!KEEPS_WAITING.has(event.type)) state.waiting = undefined;
  applyToChecks(state, event);
  const worker = state.workers.get(event.worker ?? 1) ?? {};
  state.workers.set(event.worker ?? 1, worker);
  applyToRun(state, worker, event, time);
  applyToBacklog(state, event, time);
  applyToCalls(state, worker, event, time);
  applyToNotes(state, worker, event);
  applyToWorkers(state, worker, event, time);
  applyToTasks(state, event);
  applyToBranch(state, event);
  // What the user does to the branch after a run, or while it lies interrupted, is no part of the time that it took.
  if (!state.interrupted && (!state.ending || event.type === "run.finished")) state.lastAt = time;
}

function applyToRun(state: RunState, worker: WorkerState, event: RunEvent, time: number): void {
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
      state.notes = [...(event.carried.notes ?? [])];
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
      // Whoever asked was told to try again, and an old sync may name a commit that has been amended since.
      state.requests = [];
      // It may go on without --pr, and otherwise looks at the pull request afresh.
      state.pull = undefined;
      state.interrupted = state.ready = state.isRetrying = false;
      state.stopping = state.fatal = state.finalFailures = state.affordable = undefined;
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
    case "member.lost":
      state.lost.set(event.member, time);
      break;
    case "member.returned":
      state.lost.delete(event.member);
      break;
    case "wait.started":
      state.waiting = { until: event.until, reason: event.reason, why: event.why };
      // A watch reads the backlog itself.
      state.stale = event.reason !== "watch";
      break;
  }
}
