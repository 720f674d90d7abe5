import { clip } from "../base/format.js";
import type { EventOf, RunEvent } from "./events.js";
import type { RunState, WorkerState } from "./state.js";

const MAX_RECENT_ITERATIONS = 3;
const RECENT_MESSAGE_LENGTH = 800;

/** The part of the reducer for iterations, the landing queue, and what lies in each worker's clone. */
export function applyToWorkers(state: RunState, worker: WorkerState, event: RunEvent, time: number): void {
  switch (event.type) {
    case "task.picked":
      worker.picked = event.task;
      break;
    case "iteration.started":
      iterationStarted(state, worker, event);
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
      break;
    case "worker.caught-up":
      worker.landed = undefined;
      break;
    case "work.shelved":
      worker.cut = worker.pending = worker.conflicts = undefined;
      state.stale = worker.rolledBack = true;
      break;
    case "work.restored":
      worker.pending = event.task;
      break;
    case "work.conflicted":
      worker.conflicts = [...new Set([...(worker.conflicts ?? []), ...event.files])];
      break;
    case "setup.repeated":
      worker.rolledBack = undefined;
      break;
    case "task.blocked":
      worker.picked = worker.pending = worker.conflicts = undefined;
      break;
    case "task.excused":
      if (event.restored) Object.assign(worker, { pending: event.task, rolledBack: true });
      break;
  }
}

function iterationStarted(state: RunState, worker: WorkerState, event: EventOf<"iteration.started">): void {
  const { iteration, task, head, tree } = event;
  for (const other of state.workers.values()) {
    if (other === worker) continue;
    if (other.last === task) other.last = undefined;
    if (other.picked === task) other.picked = undefined;
    if (other.cut?.task === task) other.cut = undefined;
  }
  // The work of the iteration that was cut short belongs to this one.
  const from = worker.cut?.task === task ? worker.cut.from : undefined;
  worker.open = { iteration, task, head, tree, remarks: state.remarks, ...from };
  worker.last = task;
  state.finalFailures = undefined;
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
    // This iteration may have begun while the final checks were running.
    state.finalFailures = undefined;
  }
  const hasWorkLeft = !event.accepted && event.head !== (event.base ?? state.good);
  worker.pending = hasWorkLeft || event.uncommitted ? event.task : undefined;
  if (event.result === "done") worker.picked = undefined;
  if (open?.result?.end.how === "answered" || worker.pending === undefined) worker.conflicts = undefined;
  if (event.result === "void") return;

  worker.lostRaceTask = event.lostRace ? event.task : undefined;
  state.iterations += 1;
  state.lastIteration = Math.max(state.lastIteration, event.iteration);
  state.sinceReview += 1;
  if (open?.remarks === state.remarks) state.remarks = undefined;
  state.lastIterationAt = time;
  const { iteration, task, result, reason, failedChecks } = event;
  const isIdle = event.head === open?.head && result !== "done" && !event.uncommitted && !event.lostRace;
  if (event.question !== undefined) state.questions += 1;
  else {
    const isSound = result === "done" || result === "progress";
    state.stalls = isIdle ? state.stalls + 1 : 0;
    state.failedAttempts = isSound ? [] : [...state.failedAttempts, { task, reason: reason ?? result, failedChecks }];
    if (isSound) state.questions = 0;
  }
  const message = clip(open?.result?.message.trim() ?? "", RECENT_MESSAGE_LENGTH);
  state.recentIterations = [...state.recentIterations, { iteration, task, result, reason, message }].slice(
    -MAX_RECENT_ITERATIONS,
  );
}
