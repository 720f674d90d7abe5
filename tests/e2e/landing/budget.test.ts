import { expect, test } from "vitest";
import { lastRun } from "../../support/loop.js";
import { DONE, doing, onTask, scriptedRuns } from "../../support/scripted-runs.js";

const sandbox = scriptedRuns();

test("an agent that uses up its share of the cost limit loses no attempt, and the next gets all that is left", async () => {
  const reading = { bash: "true", usage: { input: 1000, output: 20_000 } };
  const { code, output, run } = await sandbox.run({
    tasks: ["costly"],
    config: { parallel: 2, limits: { cost: 4, attempts: 1 } },
    script: [onTask("costly", [reading], { times: 1 }), onTask("costly", [doing("costly"), DONE])],
  });
  expect([code, run.tasks], output).toMatchObject([0, [{ status: "done", attempts: 0 }]]);
  expect(output).toContain("has spent its share");
  expect((await lastRun(sandbox.project)).results("costly")).toEqual(["void", "done"]);
});
