import { expect, test } from "vitest";
import { MAX_OUTAGES } from "../../../src/run/waits.js";
import { workerState } from "../../../src/run/workers.js";
import { task, World } from "./world.js";

const backlog = (length = 30) => Array.from({ length }, (_, index) => task(`T${index + 1}`));

/** Plays a night with the default limits. `agent` gives the result of an iteration on a task, and its details. */
function night(agent, tasks = backlog(), policy = {}) {
  const world = new World(tasks, policy);
  const order = [];
  for (;;) {
    const next = world.next();
    if (next.do === "stop") return { ...next, order };
    if (next.do === "block") world.add({ type: "task.blocked", task: next.task.id, reason: next.reason });
    else if (next.do === "pick") world.add({ type: "task.picked", task: next.among[0].id, why: "" });
    else if (next.do === "final-checks") world.add({ type: "checks.finished", phase: "final", passed: [], failed: [] });
    else {
      order.push(next.task.id);
      const [result, details] = agent(next.task.id, order.length);
      world.iterate(next.task.id, result, details);
    }
  }
}

test.each([
  ["does nothing", () => ["failed", { commits: false, reason: "it changed nothing" }], "it changed nothing"],
  ["breaks the same check", () => ["failed", { reason: 'the check "test" failed' }], 'the check "test" failed'],
  ["fails each task's own check", (id) => ["failed", { reason: `the check "verify ${id}" failed` }], '"verify T3"'],
  [
    "fails each task's own check, which the event names",
    (id) => ["failed", { reason: `see ${id}'s log`, failedChecks: [`verify ${id}`] }],
    "blocked for the same reason: see T3's log",
  ],
  ["gives up alike", (_, n) => ["gave-up", { reason: `no database on port ${5000 + n}` }], "no database on port"],
  [
    "fails in ever new ways",
    (id, n) => ["failed", { reason: n % 3 ? "it crashed" : "x".repeat(n) + id }],
    "it crashed",
  ],
])("an agent that %s stalls the run within 10 iterations, and the cause is named", (_, agent, cause) => {
  const { reason, why, order } = night(agent);
  expect(reason).toBe("stalled");
  expect(why).toContain(cause);
  expect(order.length).toBeLessThanOrEqual(10);
});

test("hard tasks among good ones do not end the run, even two in a row", () => {
  const hard = ["T1", "T2", "T4", "T6", "T7"];
  const agent = (id) => (hard.includes(id) ? ["failed", { reason: 'the check "test" failed' }] : ["done"]);
  expect(night(agent)).toMatchObject({ reason: "blocked", why: "5 tasks blocked" });
});

test("tasks that need a human, each for its own reason, do not end the run", () => {
  const needs = { T1: "an API key", T2: "a design", T3: "a decision", T4: "a licence" };
  const agent = (id) => (needs[id] ? ["gave-up", { reason: `I need ${needs[id]}` }] : ["done"]);
  expect(night(agent)).toMatchObject({ reason: "blocked", why: "4 tasks blocked" });
});

test.each(["order", "agent"])("a task goes behind the others after 10 iterations, with pick: %s", (pick) => {
  const tasks = [task("long", { priority: 0 }), task("a"), task("b")];
  const { reason, order } = night((id, n) => [id === "long" && n < 14 ? "progress" : "done"], tasks, { pick });
  expect([reason, order]).toEqual(["done", [...Array(10).fill("long"), "a", "b", "long", "long"]]);
});

test("changes that could not be committed stay their task's", () => {
  const world = new World([task("a")]);
  world.iterate("a", "failed", { commits: false, uncommitted: true });
  expect([workerState(world.state).pending, world.state.stalls]).toEqual(["a", 0]);
});

test("outages of the model and of the backlog are counted apart", () => {
  const world = new World([task("a")], { limits: { time: Number.MAX_SAFE_INTEGER } });
  const overload = () => world.iterate("a", "void", { agent: { end: { how: "unavailable", why: "529" } } });
  for (let round = 1; round < MAX_OUTAGES; round++) overload();
  world.add({ type: "backlog.unavailable", why: "502" });
  expect(world.decide().do).toBe("wait");
  world.add({ type: "backlog.read", tasks: [], openEnded: false });
  overload();
  expect(world.decide()).toMatchObject({ reason: "error", why: expect.stringContaining("the model could not") });
});
