import { memberName } from "../wire/members.js";
import type { RunPolicy } from "../wire/spec.js";
import { dueBlocks, reasonToBlock } from "./blocks.js";
import { foreignClaimOn } from "./claims.js";
import type { TaskState, Wait } from "./events.js";
import { isOwnTask } from "./own-tasks.js";
import { isSyncing, readyTasks, turnOf } from "./ready.js";
import { tooManyRestartsOf } from "./restarts.js";
import type { OpenIteration, RunState, WorkerState } from "./state.js";
import { type Resource, resourcesOf, type Step } from "./steps.js";
import {
  budgetStop,
  fatalStop,
  finalStop,
  iterationLimitStop,
  runDeadline,
  type Stop,
  stop,
  stopOrWaitBeforeCall,
} from "./stops.js";
import {
  begunTasks,
  isInQueue,
  mostAtOnce,
  nextGroup,
  OUTDATED,
  openIterations,
  rightOfWay,
  workerState,
} from "./workers.js";

export type Next =
  | Step
  /** Nothing can start until a step ends, the user asks for something, or it is this time. */
  | { do: "idle"; until?: number }
  | { do: "wait"; wait: Wait }
  /** Poll the backlog until there is something else to do. */
  | { do: "watch"; wait: Wait; interval: number }
  | Stop;

/** `busy` holds what the running steps need, and the members that are out of reach. */
type Situation = { state: RunState; policy: RunPolicy; now: number; running: Step[]; busy: Set<Resource> };

const IDLE: Next = { do: "idle" };

/** How long a run that cannot go on without a member gives `up` to start that member again. */
const LOST_GRACE_MS = 10_000;

/** What the loop does next: a function of the events so far, the clock and the steps that are running. */
export function decide(state: RunState, policy: RunPolicy, now: number, running: Step[] = []): Next {
  const lost = [...state.lost.keys()].map((member) => (member === "checker" ? "branch" : member));
  const busy = new Set<Resource>([...running.flatMap(resourcesOf), ...lost]);
  const next = choose({ state, policy, now, running, busy });
  if (running.length === 0) return next.do === "idle" ? awaitLostMember(state, policy, now) : next;
  // Whatever ends or pauses the whole run lets the running steps finish first.
  if (next.do === "wait") return { do: "idle", until: next.wait.until };
  return next.do === "stop" || next.do === "watch" || next.do === "final-checks" ? IDLE : next;
}

function choose(situation: Situation): Next {
  const { state } = situation;
  const fatal = fatalStop(state);
  if (state.stopping === "now") return fatal ?? stop("stopped", "it was asked to stop");
  // What has landed is reported even while the run waits or winds down.
  const housekeeping =
    nextBranchStep(situation, rightOfWay(state)) ?? (state.outages.backlog ? undefined : nextReport(situation));
  const next = housekeeping ?? fatal ?? conclude(situation) ?? keepBooks(situation) ?? assignWork(situation);
  // The queue does not wait for a task that cannot go on.
  const isAtRest = situation.running.length === 0 && ["idle", "wait", "stop"].includes(next.do);
  return (isAtRest && nextBranchStep(situation)) || next;
}

function canStart({ busy }: Situation, step: Step): boolean {
  return resourcesOf(step).every((resource) => !busy.has(resource));
}

/** The steps that need the checker. None calls an agent, so they go on while the run waits or winds down. */
function nextBranchStep(situation: Situation, onlyWorker?: number): Step | undefined {
  const { state, policy, running } = situation;
  const request = state.requests.find((one) => one.do !== "sync" || !isSyncing(state));
  // The coordinator has the commits, so a lost worker's work can land too.
  const inUse = running.flatMap(resourcesOf);
  const group = nextGroup(
    state,
    (work) => (onlyWorker ?? work.worker) === work.worker && !inUse.includes(work.worker) && !whyCutShort(state, work),
  );
  const steps: Step[] = dueBlocks(state, policy.limits);
  if (group.length > 0) steps.push({ do: "land", group });
  // The user waits for the answer, and a busy queue may never be empty.
  if (request) steps.unshift({ do: "answer", request });
  return steps.find((step) => canStart(situation, step));
}

function nextReport(situation: Situation): Step | undefined {
  return [...situation.state.tasks.values()]
    .flatMap((task): Step[] => (task.unreported ? [{ do: "report", task }] : []))
    .find((step) => canStart(situation, step));
}

/** The reason why an open iteration's work must not land, if there is one. */
function whyCutShort(state: RunState, { task, isOutdated }: OpenIteration): string | undefined {
  // A claim expires while its run is interrupted, so another sandbox may have taken the task since.
  const foreignClaim = foreignClaimOn(state, task);
  if (foreignClaim) return `${foreignClaim.sandbox} has taken the task over`;
  return isOutdated ? OUTDATED : tooManyRestartsOf(state, task);
}

/** Goes on with an iteration that was interrupted, or whose work waits for a reviewer. */
function conclude({ state, policy, now, running, busy }: Situation): Next | undefined {
  const landing = running.flatMap((step) => (step.do === "land" ? step.group.map(({ worker }) => worker) : []));
  for (const open of openIterations(state).filter(({ worker }) => !busy.has(worker) && !landing.includes(worker))) {
    const { worker } = open;
    const cutShort = whyCutShort(state, open);
    if (cutShort) return { do: "conclude", worker, cutShort };
    if (isInQueue(open)) continue;
    return stopOrWaitBeforeCall(state, policy.limits, now, { inIteration: true }) ?? { do: "conclude", worker };
  }
  return undefined;
}

/** Brings the workers and the backlog into line with the journal. No task is chosen from a backlog that is stale. */
function keepBooks(situation: Situation): Next | undefined {
  const { state, policy, now, busy } = situation;
  for (const [worker, { open, landed, rolledBack }] of state.workers) {
    if (open || busy.has(worker)) continue;
    if (landed) return { do: "catch-up", worker };
    if (rolledBack) return { do: "reset", worker };
  }
  const report = nextReport(situation);
  if (!report && !state.stale) return undefined;
  if (busy.has("backlog")) return IDLE;
  const backoff = state.outages.backlog && stopOrWaitBeforeCall(state, policy.limits, now);
  if (backoff) return backoff;
  if (report) return report;
  if (!busy.has(1)) return workerState(state).open ? { do: "read" } : { do: "read", worker: 1 };
  // A lone worker is waited for, so that the user's edits in its clone are taken after every iteration.
  return (policy.parallel ?? 1) > 1 || state.isReadUrgent ? { do: "read" } : IDLE;
}

function assignWork(situation: Situation): Next {
  const { state, policy, now, running, busy } = situation;
  const { limits, parallel = 1 } = policy;
  const isBlocking = (task: TaskState) => reasonToBlock(state, task, limits) !== undefined;
  const ready = readyTasks(state, policy);
  const reserved = new Set(dueBlocks(state, limits).map(({ worker }) => worker));
  const isFree = (worker: number) => !busy.has(worker) && !reserved.has(worker) && !workerState(state, worker).open;
  const starting = running.flatMap((step) => (step.do === "work" ? step : []));
  const underway = new Set([...starting, ...openIterations(state)].map(({ worker }) => worker)).size;
  const isFull = underway >= mostAtOnce(state, policy);
  const limit = () => {
    const reached = iterationLimitStop(state, limits, underway);
    // An iteration that is under way may yet be void, or end a stall.
    return (reached && underway > 0 ? IDLE : reached) ?? stopOrWaitBeforeCall(state, limits, now);
  };

  // A task with work in a clone stays with that worker, even one that takes no new tasks any more.
  for (const [worker, { pending }] of state.workers) {
    if (pending === undefined || !isFree(worker)) continue;
    const task = ready.find(({ id }) => id === pending);
    if (!task) return { do: "roll-back", worker, task: pending };
    if (!isFull) return limit() ?? claimOrWork(situation, worker, task);
  }

  const free = Array.from({ length: parallel }, (_, index) => index + 1).filter(isFree);
  const [worker] = free;
  const taken = new Set([...begunTasks(state), ...starting.map(({ task }) => task.id)]);
  const available = ready.filter((task) => !taken.has(task.id) && !isBlocking(task));
  const [first] = available;
  // A task that came with the user's commits is to start from them.
  const awaitsSync = !isSyncing(state) && state.requests.some((one) => one.do === "sync" && one.bringsTasks);
  if (worker === undefined || isFull || awaitsSync) return IDLE;

  const reviewDue = state.sinceReview >= (policy.reviewEvery ?? Infinity) && state.good !== state.reviewed;
  const review: Step | undefined = reviewDue && !busy.has("review") ? { do: "review", worker } : undefined;
  if (!first) {
    const stopOrWait = review && stopOrWaitBeforeCall(state, limits, now);
    if (review && stopOrWait?.do !== "stop") return stopOrWait ?? review;
    return ready.length > 0 || begunTasks(state).length > 0 ? IDLE : finish(situation);
  }
  const due = available.filter((task) => turnOf(task) === turnOf(first));
  const picked = due.find(({ id }) => free.some((number) => workerState(state, number).picked === id));
  const picks = !picked && policy.pick === "agent" && due.length > 1;
  const pick: Next = busy.has("pick") ? IDLE : { do: "pick", worker, among: due };
  const task = picked ?? first;
  return limit() ?? review ?? (picks ? pick : claimOrWork(situation, bestWorker(state, free, task) ?? worker, task));
}

/** A session that was cut short can only be resumed by the worker that has it. */
function bestWorker(state: RunState, free: number[], { id }: TaskState): number | undefined {
  const such = (test: (its: WorkerState) => boolean) => free.find((number) => test(workerState(state, number)));
  return such(({ cut }) => cut?.task === id) ?? such(({ picked }) => picked === id) ?? such(({ cut }) => !cut);
}

function claimOrWork({ state, busy }: Situation, worker: number, task: TaskState): Next {
  if (!state.foreignClaims || state.claimed.has(task.id) || isOwnTask(task)) return { do: "work", worker, task };
  return busy.has("backlog") ? IDLE : { do: "claim", task };
}

/** With --watch, a run that has no task left keeps polling until a limit would keep it from working on a new one. */
function finish(situation: Situation): Next {
  const { state, policy, now } = situation;
  const { limits, watch: interval } = policy;
  // Whoever has asked for something is answered first.
  if (state.requests.length > 0) return IDLE;
  const end = finalStop(state, policy);
  if (!end) return canStart(situation, { do: "final-checks" }) ? { do: "final-checks" } : IDLE;
  if (interval === undefined) return end;
  if (state.stopping) return stop("stopped", "it was asked to stop");
  const wait: Wait = { until: runDeadline(state, limits), reason: "watch", why: end.why };
  return iterationLimitStop(state, limits) ?? budgetStop(state, limits, now) ?? { do: "watch", wait, interval };
}

/** Nothing is running and nothing can start, so all that is left needs a member that is out of reach. */
function awaitLostMember({ lost }: RunState, { lostGrace = LOST_GRACE_MS }: RunPolicy, now: number): Next {
  const until = Math.max(...lost.values()) + lostGrace;
  if (now < until) return { do: "idle", until };
  const names = [...lost.keys()].map(memberName).join(" and ");
  return stop("error", `${names} stopped. No work is lost, and \`sandbox up\` goes on with it`);
}
