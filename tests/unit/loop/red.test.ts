import { expect, test } from "vitest";
import { remediesFor } from "../../../src/programs/runner/loop/remedies.js";
import { notifications } from "../../../src/run/notifications.js";
import { summarize } from "../../../src/run/summary.js";
import { workerState } from "../../../src/run/workers.js";
import { task, World } from "./world.js";

const check = (name, passed) => ({ type: "check.finished", name, phase: "iteration", passed, gating: false, ms: 1 });

function started({ passed = ["test"], failed = [] } = {}) {
  const world = new World([task("a"), task("b")]);
  world.add({ type: "checks.finished", phase: "baseline", passed, failed });
  return world;
}

function work(world: World, id: string, results: Record<string, boolean>, result = "done") {
  world.begin(id);
  for (const [name, passed] of Object.entries(results)) world.add(check(name, passed));
  const passed = Object.keys(results).filter((name) => results[name]);
  const accepted = result === "failed" ? undefined : { passed, commits: [], worked: true };
  world.finish(`c${world.lines.length}`, { result, accepted });
  return world.state.tasks.get(id);
}

test("a task is unchecked where one check passed and another was red, and a notification says so", () => {
  const world = started({ failed: ["lint"] });
  expect(work(world, "a", { test: true, lint: false })).toMatchObject({ unchecked: true, failedChecks: ["lint"] });
  expect(summarize(world.state).checks).toMatchObject({ red: [{ name: "lint" }], lastUnchecked: world.state.good });

  world.add({ type: "run.finished", stopReason: "stopped", why: "it was asked to stop" });
  const { text } = notifications(world.state)(world.state.ending, { project: "shop", sandbox: "main" });
  expect(text).toContain("1 of 2 tasks done (1 unchecked). Red checks: lint.");
});

test("a check that was red on an earlier part of a task counts against it, until it passes", () => {
  const world = started({ failed: ["lint"] });
  work(world, "a", { lint: false }, "progress");
  expect(work(world, "a", { test: true }).unchecked).toBe(true);
  work(world, "b", { lint: false }, "progress");
  expect(work(world, "b", { lint: true }).unchecked).toBe(false);
});

test("a failed attempt does not make the work that is accepted later unchecked", () => {
  const world = started({ passed: ["test", "css"] });
  work(world, "a", { css: false }, "failed");
  expect(work(world, "a", { test: true }).unchecked).toBe(false);
  expect(summarize(world.state).checks).toEqual({ red: [], flaky: [], dropped: [] });
});

test("a check that fails at the end names the tasks that were accepted without it", () => {
  const world = started({ passed: ["test", "css"] });
  work(world, "a", { test: true, css: true });
  work(world, "b", { test: true });
  world.add({ type: "checks.finished", phase: "final", passed: ["test"], failed: ["css"] });
  expect(summarize(world.state).checks.red).toEqual([{ name: "css", cause: expect.stringContaining("before b,") }]);
});

test("a dropped check stays dropped in a resumed run, and makes no work unchecked", () => {
  const world = new World([task("a")]);
  world.add({ type: "check.dropped", name: "lint" });
  world.add({ type: "checks.finished", phase: "baseline", passed: ["test"], failed: [] });
  world.add({ type: "run.interrupted" });
  world.add({ type: "run.resumed", policy: world.policy });
  expect(work(world, "a", { test: true }).unchecked).toBe(false);
  expect(summarize(world.state).checks).toEqual({ red: [], flaky: [], dropped: ["lint"] });
});

test("a task that is excused goes on with its own work, after setup has run on that", () => {
  const world = started();
  for (const _ of [1, 2, 3]) work(world, "a", { test: false }, "failed");
  expect(world.next().do).toBe("block");
  world.add({ type: "work.shelved", task: "a", rescue: "rescue/run-1-a" });
  world.add({ type: "setup.repeated" });
  world.add({ type: "check.broken", name: "test", cause: "unknown" });
  world.add({ type: "task.excused", task: "a", reason: "not its fault", restored: true });
  expect(world.next().do).toBe("reset");
  world.add({ type: "setup.repeated" });
  expect(world.next()).toMatchObject({ do: "work", task: { id: "a", attempts: 0, rescue: undefined } });
  expect([workerState(world.state).pending, world.state.green.has("test")]).toEqual(["a", false]);
});

test.each([
  [{ refused: ["GET cdn.test/a*", "api.test"] }, "sandbox allow 'GET cdn.test/a*' api.test --name main"],
  [{ output: "sh: 1: chromium: not found" }, "The program chromium is missing"],
  [{ output: "bash: line 1: bun: command not found" }, "The program bun is missing"],
  [{ output: "Error: spawn ffmpeg ENOENT" }, "The program ffmpeg is missing"],
  [{ output: "Error: connect ECONNREFUSED 127.0.0.1:5432" }, "layers: [postgres]"],
  [{ output: "SQLSTATE[HY000] [2002] Connection refused" }, "layers: [mariadb]"],
  [{ output: "Error: getaddrinfo EAI_AGAIN redis" }, "layers: [redis]"],
  [{ output: 'error: database "shop_test" does not exist' }, "does not know this user or name"],
  [{ timedOut: true }, "`timeout:`"],
  [{ output: "TypeError: Invalid URL" }, "HTTP_PROXY"],
])("the remedy for %j names %s", (given, remedy) => {
  const remedies = remediesFor({ output: "", refused: [], ...given }, "main");
  expect(remedies).toEqual([expect.stringContaining(remedy)]);
});

test("an ordinary failure gets no remedy, whatever its tests are about", () => {
  const output = "✔ talks to postgres\n✖ returns 404 if the user is not found";
  expect(remediesFor({ output, refused: [] }, "main")).toEqual([]);
});

test("a red check on a pinned Node points to `versions`, unless it shows a cause of its own", () => {
  const red = { output: "Snapshot mismatched", refused: [], isNodePinned: true };
  expect(remediesFor(red, "main")).toEqual([expect.stringContaining("versions: { node:")]);
  expect(remediesFor({ ...red, output: "sh: jq: not found" }, "main").join()).not.toContain("versions");
});
