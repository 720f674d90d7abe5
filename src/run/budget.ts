import { sum } from "../base/collections.js";
import type { Limits } from "../wire/spec.js";
import type { RunState } from "./state.js";
import { tokensLeft } from "./stops.js";

/** What one call of an agent may spend, as one of `shares` calls. */
export type Budget = { cost: number; tokens: number; shares: number };

/** With less than this part of an equal share, a call would pay for reading its prompt and then be cut off. */
const LEAST_PART = 0.1;

/**
 * Gives a new call its share of what is left of the limits. The journal counts a call only when it ends, so the budgets
 * of the `running` ones are not given out again. Undefined where they leave so little that one of them has to end first.
 */
export function grantBudget(state: RunState, limits: Limits, atOnce: number, running: Budget[]): Budget | undefined {
  const shares = Math.max(atOnce, running.length + 1);
  const left = { cost: limits.cost - (state.cost ?? 0), tokens: tokensLeft(state, limits) };
  const budget = { ...left, shares };
  for (const key of ["cost", "tokens"] as const) {
    const [equal, free] = [left[key] / shares, left[key] - sum(running.map((other) => other[key]))];
    if (running.length > 0 && free <= equal * LEAST_PART) return undefined;
    budget[key] = Math.min(equal, free);
  }
  return budget;
}
