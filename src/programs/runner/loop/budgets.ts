import { EventEmitter, once } from "node:events";
import { type Budget, grantBudget } from "../../../run/budget.js";
import type { RunState } from "../../../run/state.js";
import type { Limits } from "../../../wire/spec.js";

/** The budgets of the agents that are running. */
export class Budgets {
  private readonly running = new Set<Budget>();
  private readonly events = new EventEmitter().setMaxListeners(0);

  /** Runs a call with its share of the limits, as soon as the other calls leave it one. It is told if it had to wait. */
  async spend<T>(
    state: RunState,
    limits: Limits,
    atOnce: number,
    call: (budget: Budget, hasWaited: boolean) => Promise<T>,
  ): Promise<T> {
    const budget = grantBudget(state, limits, atOnce, [...this.running]);
    if (!budget) {
      await once(this.events, "released");
      return this.spend(state, limits, atOnce, (granted) => call(granted, true));
    }
    this.running.add(budget);
    return call(budget, false).finally(() => {
      this.running.delete(budget);
      this.events.emit("released");
    });
  }
}
