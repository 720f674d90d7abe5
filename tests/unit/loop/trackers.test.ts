import { expect, test } from "vitest";
import { resultComment } from "../../../src/run/backlog/result-comment.js";
import { trackerOfRun } from "../../../src/run/events.js";
import { checksFailure } from "../../../src/run/outcome.js";
import { task, World } from "./world.js";

const comment = ({ state }: World) => resultComment(state.tasks.get("1"), state, "sandbox/main");

test("a comment names the checks that failed the last attempt, and holds no output or words of the agent", () => {
  const world = new World([task("1")]);
  const failure = checksFailure([
    { name: "test", passed: false, gating: true, why: "exit status 1", output: "private output" },
    { name: "lint", passed: false, gating: false, why: "exit status 1", output: "" },
  ]);
  world.iterate("1", "failed", failure);
  expect(comment(world)).toBe(
    'Not finished yet, after 1 failed attempt.\n\nIn the last attempt, the check "test" failed.',
  );
  world.add({ type: "task.blocked", task: "1", reason: "it has no attempt left" });
  expect(comment(world)).toBe('Blocked.\n\nIn the last attempt, the check "test" failed.');
});

test("a reason without the checks' names, as an agent or the release gives it, is not copied into a comment", () => {
  const world = new World([task("1")]);
  world.iterate("1", "failed", { reason: "an earlier failure", failedChecks: ["test"] });
  world.iterate("1", "gave-up", { reason: 'the check "private words" failed' });
  expect(comment(world)).toBe("Not finished yet, after 1 failed attempt.\n\n`sandbox status` has the reason.");
});

test("a run's tracker is known from its first event, also in a journal of the release", () => {
  const tracker = { from: "github", repository: "acme/shop" };
  expect(trackerOfRun({ backlog: "any label", tracker })).toEqual(tracker);
  expect(trackerOfRun({ backlog: "github.com/acme/shop" })).toEqual(tracker);
  expect(trackerOfRun({ backlog: "TODO.md" })).toBeUndefined();
});
