import { expect, test } from "vitest";
import { FAULTS, MOMENTS, planRounds } from "../e2e/faults/plan.js";

test("a seed gives the same faults each time, whatever the count, and another seed gives others", () => {
  const rounds = planRounds(7, 100).flat();
  expect(rounds.map(({ number }) => number)).toEqual(Array.from({ length: 100 }, (_, index) => index + 1));
  expect(planRounds(7, 11).flat()).toEqual(rounds.slice(0, 11));
  expect(planRounds(8, 100).flat()).not.toEqual(rounds);
});

test("each sandbox meets every fault, and a hundred rounds meet every moment", () => {
  const sandboxes = planRounds(7, 104);
  for (const rounds of sandboxes) expect(rounds.map(({ fault }) => fault).sort()).toEqual([...FAULTS].sort());
  expect(new Set(sandboxes.flat().map(({ moment }) => moment))).toEqual(new Set(MOMENTS));
});

test("a sandbox with several workers also loses a worker and its checker", () => {
  const [rounds] = planRounds(7, 10, 3);
  expect(rounds.map(({ fault }) => fault).sort()).toEqual([...FAULTS, "checker", "worker"].sort());
});
