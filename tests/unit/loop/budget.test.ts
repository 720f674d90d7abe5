import { EventEmitter, once } from "node:events";
import { setImmediate } from "node:timers/promises";
import fc from "fast-check";
import { expect, test } from "vitest";
import { Budgets } from "../../../src/programs/runner/loop/budgets.js";
import { grantBudget } from "../../../src/run/budget.js";
import { emptyState } from "../../../src/run/state.js";

const limits = { cost: 10, tokens: 1000 };

test("workers that start together get equal parts, and a lone one gets all that is left", () => {
  const first = grantBudget(emptyState(), limits, 2, []);
  const half = { cost: 5, tokens: 500, shares: 2 };
  expect([first, grantBudget(emptyState(), limits, 2, [first])]).toEqual([half, half]);
  expect(grantBudget({ ...emptyState(), cost: 4 }, limits, 1, [])).toEqual({ cost: 6, tokens: 1000, shares: 1 });
});

test("a call for which nothing is free waits until another ends, and gets what that has left", async () => {
  const [state, budgets, granted] = [{ ...emptyState(), cost: 0 }, new Budgets(), []];
  const agent = new EventEmitter();
  const first = budgets.spend(state, limits, 1, () => once(agent, "end"));
  const second = budgets.spend(state, limits, 1, async ({ cost }, hasWaited) => granted.push({ cost, hasWaited }));
  await setImmediate();
  expect(granted).toEqual([]);
  state.cost = 3;
  agent.emit("end");
  await Promise.all([first, second]);
  expect(granted).toEqual([{ cost: 7, hasWaited: true }]);
});

test("in whatever order calls end, those that keep to their budgets keep the run to its limits", () => {
  const ends = fc.array(fc.record({ worker: fc.nat(7), percent: fc.nat(100) }), { minLength: 30, maxLength: 80 });
  fc.assert(
    fc.property(fc.integer({ min: 1, max: 8 }), ends, (workers, calls) => {
      const state = { ...emptyState(), cost: 0 };
      const running = [];
      for (const { worker, percent } of calls) {
        while (running.length < workers) {
          const budget = grantBudget(state, limits, workers, running);
          if (!budget) break;
          running.push(budget);
        }
        const [ended] = running.splice(worker % running.length, 1);
        state.cost += (ended.cost * percent) / 100;
        state.tokens.input += (ended.tokens * percent) / 100;
      }
      const atMost = (key, spent) => running.reduce((total, budget) => total + budget[key], spent);
      expect(atMost("cost", state.cost)).toBeLessThan(10.001);
      expect(atMost("tokens", state.tokens.input)).toBeLessThan(1000.001);
    }),
    { seed: 1 },
  );
});
