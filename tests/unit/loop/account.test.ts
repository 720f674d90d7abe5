import { expect, test } from "vitest";
import { limitsOf } from "../../../src/config/agents.js";
import { Clock } from "../../../src/programs/runner/clock.js";
import { judgeCredentialTest } from "../../../src/providers/credential-test.js";
import { decide } from "../../../src/run/decide.js";
import { applyEvent } from "../../../src/run/reduce.js";
import { emptyState } from "../../../src/run/state.js";
import { runDeadline } from "../../../src/run/stops.js";
import { workerState } from "../../../src/run/workers.js";
import { task } from "../report/journal.js";

const HOUR = 3_600_000;
const policy = { limits: limitsOf({}), only: [], pick: "order" };

/** The state of a run that began at the time 0, after events that all came at `time`. */
function stateAfter(time: number, ...bodies: object[]) {
  const state = emptyState();
  const add = (at: number, body: object) =>
    applyEvent(state, { v: 1, seq: 0, time: new Date(at).toISOString(), ...body });
  add(0, { type: "run.started", run: 1, backlog: "prd.json", good: "0", carried: { tasks: [], green: [] } });
  for (const body of [...bodies, { type: "backlog.read", tasks: [task("a")], openEnded: false }]) add(time, body);
  return state;
}

test.each([
  ["the monotonic clock stands still", 500],
  ["both clocks leap", 9 * HOUR],
])("a pause in which %s is told apart from the time awake", (_, monotonicLeap) => {
  const time = { wall: 0, monotonic: 0 };
  const clock = new Clock({ wall: () => time.wall, monotonic: () => time.monotonic });
  const sleeps: number[] = [];
  clock.on("sleep", (ms) => sleeps.push(ms));
  Object.assign(time, { wall: 2000, monotonic: 2000 });
  expect([clock.awake(), sleeps]).toEqual([2000, []]);

  Object.assign(time, { wall: 2000 + 9 * HOUR, monotonic: 2000 + monotonicLeap });
  expect([clock.now(), sleeps]).toEqual([time.wall, [9 * HOUR - 500]]);
  expect([clock.awake(), sleeps.length]).toEqual([2500, 1]);
});

test.each([
  [429, "You've hit your limit", undefined],
  [529, "Overloaded", undefined],
  [401, "Invalid bearer token", "Renew it."],
  [403, "OAuth token revoked", "Renew it."],
  [400, "We've updated our Consumer Terms", expect.stringContaining("accept the new terms")],
])("before a run, Claude Code's %i that says %j is judged by its cause", (status, result, remedy) => {
  const proof = { variable: "TOKEN", url: "https://api.test/", headers: [], renew: "Renew it.", by: "claude" };
  const stdout = JSON.stringify({ api_error_status: status, result });
  expect(judgeCredentialTest(proof, { code: 1, stdout, stderr: "" }, "")?.remedy).toEqual(remedy);
});

test("sleep does not count against limits.time", () => {
  expect(decide(stateAfter(9 * HOUR), policy, 9 * HOUR)).toMatchObject({ do: "stop", reason: "time" });
  const slept = stateAfter(9 * HOUR, { type: "run.slept", ms: 8 * HOUR });
  expect(decide(slept, policy, 9 * HOUR).do).toBe("work");
  expect(runDeadline(slept, policy.limits)).toBe(16 * HOUR);
});

test("after an answer that tipped into extra usage the next call waits for the reset, by the wall clock", () => {
  const result = { end: { how: "answered" }, message: "", extraUsage: { resetsAt: 2 * HOUR } };
  const tipped = { type: "agent.finished", call: 1, role: "work", ms: 1, exit: "", result };
  const state = stateAfter(HOUR, tipped, { type: "run.slept", ms: HOUR });
  expect(decide(state, policy, HOUR)).toMatchObject({ do: "wait", wait: { reason: "usage-limit" } });
  expect(decide(state, policy, 2.1 * HOUR).do).toBe("work");
});

test("a resumed iteration is measured from where the cut one began", () => {
  const started = (at: string) => ({ type: "iteration.started", iteration: 1, task: "a", head: at, tree: at });
  const result = { end: { how: "unavailable", why: "529" }, message: "", session: { id: "s" } };
  const state = stateAfter(
    0,
    started("before"),
    { type: "agent.finished", call: 1, role: "work", result },
    { type: "iteration.finished", iteration: 1, task: "a", head: "cut", result: "void" },
    started("cut"),
  );
  expect(workerState(state).open).toMatchObject({ head: "before", tree: "before" });
});
