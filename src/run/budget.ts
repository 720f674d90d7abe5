import { sum } from "../base/collections.js";
import type { Limits } from "../wire/spec.js";
import type { RunState } from "./state.js";
import { tokensLeft } from "./stops.js";

/** What one call of an agent may spend, as one of `shares` calls. */
export type Budget = { cost: number; tokens: number; shares: number };

/**
 * Gives a new call its part of what is left of the limits. The journal counts a call only when it ends, so the budgets
 * of the `running` ones are not given out again.
 */
export function grantBudget(state: RunState, limits: Limits, atOnce: number, running: Budget[]): Budget {
  const shares = Math.max(atOnce, running.length + 1);
  const partOf = (left: number, granted: number[]) => Math.max(0, Math.min(left / shares, left - sum(granted)));
  const [costs, tokens] = [running.map(({ cost }) => cost), running.map(({ tokens }) => tokens)];
  return {
    cost: partOf(limits.cost - (state.cost ?? 0), costs),
    tokens: partOf(tokensLeft(state, limits), tokens),
    shares,
  };
}
