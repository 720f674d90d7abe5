import { count, dollars, duration, list } from "../base/format.js";
import type { Limits, RunPolicy } from "../wire/spec.js";
import { isAsking } from "./blocks.js";
import { foreignClaimOn, unmetDependencies } from "./claims.js";
import type { Wait } from "./events.js";
import { eligibleTasks } from "./ready.js";
import { tooManyRestarts } from "./restarts.js";
import type { StopReason } from "./results.js";
import { stallReason } from "./stall.js";
import type { RunState } from "./state.js";
import { dueWait, MAX_OUTAGES } from "./waits.js";

// Why a run stops, or waits before it calls an agent.

export type Stop = { do: "stop"; reason: StopReason; why: string };

export function stop(reason: StopReason, why: string): Stop {
  return { do: "stop", reason, why };
}

/** The stop after which no agent can be called again. */
export function fatalStop(state: RunState): Stop | undefined {
  const { fatal, outages } = state;
  if (fatal) return stop(fatal.reason, fatal.why);
  const restarts = tooManyRestarts(state);
  if (restarts) return stop("error", restarts);
  // A fallback that is out of reach only makes the run wait for the first agent.
  const { fallback: _, ...needed } = outages;
  const [of, outage] = Object.entries(needed).find(([, { limited, count }]) => !limited && count >= MAX_OUTAGES) ?? [];
  return outage && stop("error", `the ${of} could not be reached ${MAX_OUTAGES} times in a row: ${outage.why}`);
}

/** `underway` is how many iterations have begun and not ended. */
export function iterationLimitStop(state: RunState, limits: Limits, underway = 0): Stop | undefined {
  if (state.iterations + underway >= limits.iterations) {
    return stop("iterations", `it reached its limit of ${count(limits.iterations, "iteration")}`);
  }
  const stall = stallReason(state, limits);
  return stall === undefined ? undefined : stop("stalled", stall);
}

export function runDeadline(state: RunState, limits: Limits): number {
  return state.startedAt + state.downtime + limits.time;
}

export function budgetStop(state: RunState, limits: Limits, now: number): Stop | undefined {
  if (now >= runDeadline(state, limits)) return stop("time", `it reached its time limit of ${duration(limits.time)}`);
  if ((state.cost ?? 0) >= limits.cost) return stop("cost", `it reached its cost limit of ${dollars(limits.cost)}`);
  if (tokensLeft(state, limits) > 0) return undefined;
  return stop("tokens", `it reached its limit of ${limits.tokens?.toLocaleString("en-US")} tokens`);
}

export function tokensLeft({ tokens }: RunState, limits: Limits): number {
  return (limits.tokens ?? Number.MAX_SAFE_INTEGER) - tokens.input - tokens.output;
}

/** The stop or the wait that must come before an agent is called, if there is one. */
export function stopOrWaitBeforeCall(
  state: RunState,
  limits: Limits,
  now: number,
  { inIteration = false } = {},
): Stop | { do: "wait"; wait: Wait } | undefined {
  const over = budgetStop(state, limits, now);
  if (over) return over;
  // A request to stop after this iteration lets an open iteration finish, unless that would mean waiting.
  const wait = dueWait(state, limits, now);
  if (state.stopping && (wait || !inIteration)) return stop("stopped", "it was asked to stop");
  if (wait && wait.until >= runDeadline(state, limits)) {
    return stop("time", `the wait would outlast its time limit of ${duration(limits.time)}: ${wait.why}`);
  }
  return wait && { do: "wait", wait };
}

/** How a run ends in which no task can be taken. Undefined while the final checks have not run. */
export function finalStop(state: RunState, policy: RunPolicy): Stop | undefined {
  // A task that depends on another sandbox's task is still unclaimed, so it counts as left: no run may ever reach it.
  const left = eligibleTasks(state, policy).filter((task) => task.status !== "done" && !foreignClaimOn(state, task.id));
  const blocked = left.filter((task) => task.status === "blocked").length;
  const asking = left.filter(isAsking).length;
  if (left.length > 0) {
    const waiting = left.length - blocked;
    const needed = left.flatMap((task) => (task.status === "open" ? unmetDependencies(state, task) : []));
    const holders = new Set(needed.flatMap((id) => foreignClaimOn(state, id)?.sandbox ?? []));
    const awaited = holders.size > 0 ? `work in ${list([...holders])}` : "others";
    const parts = [
      blocked > asking && `${count(blocked - asking, "task")} blocked`,
      asking && `${count(asking, "task")} waiting for your answer`,
      waiting && `${count(waiting, "task")} waiting for ${awaited}`,
    ];
    return stop("blocked", parts.filter(Boolean).join(" and "));
  }
  if (!state.finalFailures) return undefined;
  if (state.finalFailures.length > 0) {
    return stop("blocked", `no task is left, but these checks fail: ${list(state.finalFailures)}`);
  }
  if (state.tasks.size === 0) return stop("done", "the backlog has no task");
  const others = [...state.tasks.values()].some((task) => task.status !== "done");
  return stop("done", others ? "every task that this run may take is done" : "every task is done");
}
