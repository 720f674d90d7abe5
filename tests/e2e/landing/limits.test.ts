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

test("a usage limit that one worker meets keeps the other from taking its next task", async () => {
  const held = { bash: "until [ -e /tmp/go ]; do sleep 0.1; done" };
  const up = await sandbox.start({
    tasks: ["refused", "busy", "next"],
    config: { parallel: 2, limits: { attempts: 1 } },
    script: [
      onTask("refused", [{ limitedFor: 30 }], { times: 1 }),
      onTask("busy", [held, doing("busy"), DONE]),
      ...["refused", "next"].map((id) => onTask(id, [doing(id), DONE])),
    ],
  });
  await up.waitFor("this iteration does not count");
  for (const worker of ["1", "2"])
    await sandbox.project.sandbox(["exec", "--worker", worker, "--", "touch", "/tmp/go"]);
  const { code, output } = await up.exited;
  expect(code, output).toBe(0);

  const questions = await sandbox.model.questions();
  const times = (id: string) => questions.filter(({ prompt }) => prompt.includes(`${id}.txt`)).map(({ time }) => time);
  const resetsAt = times("refused")[0] + 30_000;
  // The other worker was free in good time, so only the limit held it back.
  expect(times("busy").at(-1)).toBeLessThan(resetsAt - 5000);
  expect(times("next")[0]).toBeGreaterThanOrEqual(resetsAt);
  expect(times("refused")[1]).toBeGreaterThanOrEqual(resetsAt);
});
