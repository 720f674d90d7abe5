import { count, dollars, duration, list } from "../base/format.js";
import type { Limits, RunPolicy } from "../wire/spec.js";
import { foreignClaimOn, unmetDependencies } from "./claims.js";
import type { TaskState, Wait } from "./events.js";
import type { StopReason } from "./results.js";
import { stallReason } from "./stall.js";
import type { RunState } from "./state.js";
import { dueWait, MAX_OUTAGES } from "./waits.js";

export type Stop = { do: "stop"; reason: StopReason; why: string };

export type Next =
  | { do: "work"; task: TaskState }
  /** Claim the task for this sandbox. Another sandbox may get it first. */
  | { do: "claim"; task: TaskState }
  /** Finish the open iteration. If `cutShort` gives a reason, its result is void and it spends no attempt. */
  | { do: "conclude"; cutShort?: string }
  | { do: "pick"; among: TaskState[] }
  | { do: "block"; task: TaskState; reason: string }
  /** Move unchecked commits to a rescue ref, because their task can no longer be worked on. */
  | { do: "roll-back"; task: string }
  | { do: "report"; task: TaskState }
  | { do: "reset" }
  | { do: "read" }
  | { do: "review" }
  | { do: "final-checks" }
  | { do: "wait"; wait: Wait }
  /** Poll the backlog until there is something else to do. */
  | { do: "watch"; wait: Wait; interval: number }
  | Stop;

/** What the loop does next: a function of the events so far and the clock, and of nothing else. */
export function decide(state: RunState, policy: RunPolicy, now: number): Next {
  const { limits } = policy;
  if (state.fatal) return stop(state.fatal.reason, state.fatal.why);
  if (state.stopping === "now") return stop("stopped", "it was asked to stop");
  for (const [of, { limited, count, why }] of Object.entries(state.outages)) {
    if (!limited && count >= MAX_OUTAGES) {
      return stop("error", `the ${of} could not be reached ${MAX_OUTAGES} times in a row: ${why}`);
    }
  }

  // A claim expires while its run is interrupted, so another sandbox may have taken the task since.
  const foreignClaim = state.open && foreignClaimOn(state, state.open.task);
  if (foreignClaim) return { do: "conclude", cutShort: `${foreignClaim.sandbox} has taken the task over` };
  if (state.open) return stopOrWaitBeforeCall(state, limits, now) ?? { do: "conclude" };

  const bookkeeping = nextBookkeepingStep(state, limits);
  if (bookkeeping) {
    const needsBacklog = (bookkeeping.do === "read" || bookkeeping.do === "report") && state.outages.backlog;
    return (needsBacklog && stopOrWaitBeforeCall(state, limits, now)) || bookkeeping;
  }

  const ready = readyTasks(state, policy);
  const pending = ready.find((task) => task.id === state.pending);
  if (state.pending && !pending) return { do: "roll-back", task: state.pending };

  const reviewDue = !pending && state.sinceReview >= (policy.reviewEvery ?? Infinity) && state.good !== state.reviewed;
  const [first] = ready;
  if (!first) {
    const stopOrWait = reviewDue ? stopOrWaitBeforeCall(state, limits, now) : undefined;
    if (reviewDue && stopOrWait?.do !== "stop") return stopOrWait ?? { do: "review" };
    const end = finalStep(state, policy);
    return end.do === "stop" && policy.watch !== undefined ? watchOrStop(state, limits, now, end, policy.watch) : end;
  }

  const stopOrWait = iterationLimitStop(state, limits) ?? stopOrWaitBeforeCall(state, limits, now);
  if (stopOrWait) return stopOrWait;
  if (reviewDue) return { do: "review" };

  const due = ready.filter((task) => turnsTaken(task) === turnsTaken(first));
  const task = pending ?? due.find(({ id }) => id === state.picked);
  if (!task && policy.pick === "agent" && due.length > 1) return { do: "pick", among: due };
  const chosen = task ?? first;
  return { do: state.foreignClaims && !state.claimed.has(chosen.id) ? "claim" : "work", task: chosen };
}

function iterationLimitStop(state: RunState, limits: Limits): Stop | undefined {
  if (state.iterations >= limits.iterations) {
    return stop("iterations", `it reached its limit of ${count(limits.iterations, "iteration")}`);
  }
  const stall = stallReason(state, limits);
  return stall === undefined ? undefined : stop("stalled", stall);
}

/** With --watch, a run that has no task left keeps polling until a limit would keep it from working on a new one. */
function watchOrStop(state: RunState, limits: Limits, now: number, { why }: Stop, interval: number): Next {
  const wait: Wait = { until: runDeadline(state, limits), reason: "watch", why };
  if (state.stopping) return stop("stopped", "it was asked to stop");
  return iterationLimitStop(state, limits) ?? budgetStop(state, limits, now) ?? { do: "watch", wait, interval };
}

export function runDeadline(state: RunState, limits: Limits): number {
  return state.startedAt + state.downtime + limits.time;
}

function budgetStop(state: RunState, limits: Limits, now: number): Stop | undefined {
  if (now >= runDeadline(state, limits)) return stop("time", `it reached its time limit of ${duration(limits.time)}`);
  if ((state.cost ?? 0) >= limits.cost) return stop("cost", `it reached its cost limit of ${dollars(limits.cost)}`);
  return undefined;
}

/** The stop or the wait that must come before any agent is called, if there is one. */
export function stopOrWaitBeforeCall(state: RunState, limits: Limits, now: number): Next | undefined {
  const over = budgetStop(state, limits, now);
  if (over) return over;
  // A request to stop after this iteration lets an open iteration finish, unless that would mean waiting.
  const wait = dueWait(state, limits, now);
  if (state.stopping && (wait || !state.open)) return stop("stopped", "it was asked to stop");
  if (wait && wait.until >= runDeadline(state, limits)) {
    return stop("time", `the wait would outlast its time limit of ${duration(limits.time)}: ${wait.why}`);
  }
  return wait && { do: "wait", wait };
}

function nextBookkeepingStep(state: RunState, limits: Limits): Next | undefined {
  let unreported: TaskState | undefined;
  for (const task of state.tasks.values()) {
    if (task.status === "open" && task.id === state.gaveUp) {
      return { do: "block", task, reason: task.reason ?? "the agent gave up" };
    }
    if (task.status === "open" && task.attempts >= limits.attempts) {
      return { do: "block", task, reason: `${count(task.attempts, "attempt")} failed; the last: ${task.reason}` };
    }
    if (task.unreported) unreported ??= task;
  }
  if (state.rolledBack) return { do: "reset" };
  if (unreported) return { do: "report", task: unreported };
  return state.stale ? { do: "read" } : undefined;
}

function eligibleTasks(state: RunState, { only }: RunPolicy): TaskState[] {
  return [...state.tasks.values()].filter((task) => !task.human && (only.length === 0 || only.includes(task.id)));
}

/** After this many iterations without finishing, a task goes behind the others. */
const ITERATIONS_PER_TURN = 10;

function turnsTaken({ iterations = 0 }: TaskState): number {
  return Math.floor(iterations / ITERATIONS_PER_TURN);
}

/** The tasks that can be worked on: those with the fewest turns first, then by priority and the backlog's order. */
function readyTasks(state: RunState, policy: RunPolicy): TaskState[] {
  const rank = (task: TaskState) => task.priority ?? Number.MAX_SAFE_INTEGER;
  return eligibleTasks(state, policy)
    .filter(
      (task) =>
        task.status === "open" && !foreignClaimOn(state, task.id) && unmetDependencies(state, task).length === 0,
    )
    .sort((a, b) => turnsTaken(a) - turnsTaken(b) || rank(a) - rank(b));
}

function finalStep(state: RunState, policy: RunPolicy): Next {
  // A task that depends on another sandbox's task is still unclaimed, so it counts as left: no run may ever reach it.
  const left = eligibleTasks(state, policy).filter((task) => task.status !== "done" && !foreignClaimOn(state, task.id));
  const blocked = left.filter((task) => task.status === "blocked").length;
  if (left.length > 0) {
    const waiting = left.length - blocked;
    const needed = left.flatMap((task) => (task.status === "open" ? unmetDependencies(state, task) : []));
    const holders = new Set(needed.flatMap((id) => foreignClaimOn(state, id)?.sandbox ?? []));
    const awaited = holders.size > 0 ? `work in ${list([...holders])}` : "others";
    const parts = [
      blocked && `${count(blocked, "task")} blocked`,
      waiting && `${count(waiting, "task")} waiting for ${awaited}`,
    ];
    return stop("blocked", parts.filter(Boolean).join(" and "));
  }
  if (!state.finalFailures) return { do: "final-checks" };
  if (state.finalFailures.length > 0) {
    return stop("blocked", `no task is left, but these checks fail: ${list(state.finalFailures)}`);
  }
  if (state.tasks.size === 0) return stop("done", "the backlog has no task");
  const others = [...state.tasks.values()].some((task) => task.status !== "done");
  return stop("done", others ? "every task that this run may take is done" : "every task is done");
}

function stop(reason: StopReason, why: string): Stop {
  return { do: "stop", reason, why };
}
