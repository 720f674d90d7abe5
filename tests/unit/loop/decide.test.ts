import { describe, expect, test } from "vitest";
import { unmetDependencies } from "../../../src/run/claims.js";
import { MAX_OUTAGES } from "../../../src/run/waits.js";
import { MINUTE, task, World } from "./world.js";

const finalChecks = (world, failed = []) => world.add({ type: "checks.finished", phase: "final", passed: [], failed });

describe("choosing", () => {
  test("a task waits for a rejected one whose issue is still closed", () => {
    const world = new World([task("a"), task("b", { closedBlockers: ["a"] })]);
    const unmet = () => unmetDependencies(world.state, world.state.tasks.get("b"));
    world.iterate("a", "done");
    expect(unmet()).toEqual([]);
    world.add({ type: "task.rejected", task: "a", why: "Wrong" });
    expect(unmet()).toEqual(["a"]);
  });

  test("takes tasks by priority, then in order, once their dependencies are done", () => {
    const world = new World([
      task("plain"),
      task("late", { priority: 1, dependsOn: ["plain"] }),
      task("second", { priority: 2 }),
      task("third", { priority: 2 }),
    ]);
    const order = [];
    for (let next = world.next(); next.do === "work"; next = world.next()) {
      order.push(next.task.id);
      world.iterate(next.task.id, "done");
    }
    expect(order).toEqual(["second", "third", "plain", "late"]);
  });

  test("stays with a task whose commits fail, though a more urgent one has come", () => {
    const world = new World([task("a")]);
    world.iterate("a", "failed");
    world.add({ type: "backlog.read", tasks: [task("urgent", { priority: 0 })], openEnded: false });
    expect(world.next()).toMatchObject({ do: "work", task: { id: "a" } });
  });

  test("sets unchecked commits aside when their task has left the backlog", () => {
    const world = new World([task("a"), task("b")]);
    world.iterate("a", "failed");
    world.add({ type: "backlog.read", tasks: [], order: ["b"], openEnded: false });
    expect(world.next()).toEqual({ do: "roll-back", worker: 1, task: "a" });
  });

  test("lets an agent pick once per task, and not among one", () => {
    const world = new World([task("a"), task("b")], { pick: "agent" });
    expect(world.next().do).toBe("pick");
    world.add({ type: "task.picked", task: "b", why: "" });
    world.iterate("b", "progress");
    expect(world.next()).toMatchObject({ do: "work", task: { id: "b" } });
    world.iterate("b", "done");
    expect(world.next()).toMatchObject({ do: "work", task: { id: "a" } });
  });
});

describe("ending", () => {
  test("a human's task, or one outside --only, does not keep a run from being done", () => {
    const world = new World([task("a"), task("b"), task("h", { human: true })], { only: ["a", "h"] });
    world.iterate("a", "done");
    expect(world.next().do).toBe("final-checks");
    finalChecks(world);
    expect(world.next()).toMatchObject({ do: "stop", reason: "done" });
  });

  test("a task that waits for one which will not be done is work left", () => {
    const world = new World([task("h", { human: true }), task("a", { dependsOn: ["h"] })]);
    expect(world.next()).toMatchObject({ reason: "blocked", why: "1 task waiting for others" });
  });

  test("a check that fails at the end makes the run blocked, never done", () => {
    const world = new World([task("a")]);
    world.iterate("a", "done");
    finalChecks(world, ["lint"]);
    expect(world.next()).toMatchObject({ reason: "blocked", why: expect.stringContaining("lint") });
  });

  test("the last allowed iteration can still end the run as done", () => {
    const world = new World([task("a")], { limits: { iterations: 1 } });
    world.iterate("a", "done");
    expect(world.next().do).toBe("final-checks");
  });

  test.each([
    ["iterations", { iterations: 1 }, (world) => world.iterate("a", "progress")],
    ["cost", { cost: 2 }, (world) => world.iterate("a", "progress", { agent: { cost: 2 } })],
    ["stalled", { stalls: 1 }, (world) => world.iterate("a", "failed", { commits: false })],
    ["time", { time: MINUTE }, (world) => Object.assign(world, { now: world.now + MINUTE })],
    ["stopped", {}, (world) => world.add({ type: "run.stopping", now: false })],
    ["auth", {}, (world) => world.iterate("a", "void", { agent: { end: { how: "unauthorized", why: "401" } } })],
    ["error", {}, (world) => world.iterate("a", "void", { agent: { end: { how: "misconfigured", why: "404" } } })],
  ])("stops as %s", (reason, limits, happen) => {
    const world = new World([task("a")], { limits });
    expect(world.next().do).toBe("work");
    happen(world);
    expect(world.next()).toMatchObject({ do: "stop", reason });
  });

  test("the time that a run lay interrupted does not count against it", () => {
    const world = new World([task("a")]);
    world.now += 600 * MINUTE;
    world.add({ type: "run.interrupted" });
    world.add({ type: "run.resumed", policy: world.policy });
    expect(world.next().do).toBe("work");
  });

  test("nor does it count for one that is never resumed", () => {
    const world = new World([task("a")]);
    world.now += 600 * MINUTE;
    world.add({ type: "run.interrupted" });
    world.add({ type: "run.finished", stopReason: "stopped", why: "another took its place" });
    expect(world.state.lastAt).toBe(world.state.startedAt);
  });
});

describe("attempts", () => {
  test("the conflicts are named until an agent has answered", () => {
    const world = new World([task("a")]);
    world.add({ type: "work.conflicted", files: ["logo.png"] });
    world.iterate("a", "failed", { agent: { end: { how: "crashed", why: "It was silent" } } });
    expect(world.state.workers.get(1).conflicts).toEqual(["logo.png"]);
    world.iterate("a", "failed");
    expect(world.state.workers.get(1).conflicts).toBeUndefined();
  });

  test("progress spends none, and three failures block the task before they stall the run", () => {
    const world = new World([task("a"), task("b")]);
    for (let round = 0; round < 5; round++) world.iterate("a", "progress");
    for (let round = 0; round < 3; round++) {
      expect(world.next()).toMatchObject({ do: "work", task: { id: "a" } });
      world.iterate("a", "failed", { commits: false, reason: "it changed nothing" });
    }
    expect(world.next()).toMatchObject({ do: "block", reason: "3 attempts failed; the last: it changed nothing" });
    world.add({ type: "task.blocked", task: "a", reason: "" });
    expect(world.next()).toMatchObject({ do: "work", task: { id: "b" } });
  });

  test("a review comes every N iterations and is no stall", () => {
    const world = new World([task("a")], { reviewEvery: 2, limits: { stalls: 1 } });
    world.iterate("a", "progress");
    expect(world.next().do).toBe("work");
    world.iterate("a", "progress");
    expect(world.next().do).toBe("review");
    world.add({ type: "review.finished", understood: true, added: [], amended: [] });
    expect(world.next().do).toBe("work");
  });
});

describe("waiting", () => {
  test("a usage limit is waited out by the wall clock, at no cost in iterations or attempts", () => {
    const world = new World([task("a")], { limits: { iterations: 1, attempts: 1, stalls: 1 } });
    const resetsAt = world.now + 120 * MINUTE;
    world.iterate("a", "void", { agent: { end: { how: "limited", why: "limit", resetsAt } } });
    const { wait } = world.next();
    expect(wait.reason).toBe("usage-limit");
    expect(wait.until - resetsAt).toBeLessThan(MINUTE);
    world.now = resetsAt + 30 * MINUTE;
    expect(world.next().do).toBe("work");
  });

  test("a reset that comes after the time limit ends the run at once", () => {
    const world = new World([task("a")]);
    world.iterate("a", "void", {
      agent: { end: { how: "limited", why: "limit", resetsAt: world.now + 600 * MINUTE } },
    });
    expect(world.next()).toMatchObject({ do: "stop", reason: "time" });
  });

  test("overload backs off ever longer, and not for ever", () => {
    const world = new World([task("a")]);
    const delays = [];
    for (let next = world.next(); next.do !== "stop"; next = world.next()) {
      if (next.do === "work") world.iterate("a", "void", { agent: { end: { how: "unavailable", why: "529" } } });
      else world.now += delays[delays.push(next.wait.until - world.now) - 1];
    }
    expect(delays.slice(0, 3)).toEqual([5_000, 10_000, 20_000]);
    expect(delays).toHaveLength(MAX_OUTAGES - 1);
    expect(world.next()).toMatchObject({ reason: "error", why: expect.stringContaining("529") });
  });

  test.each([
    [0.79, "work"],
    [0.8, "wait"],
  ])("with a reserve of 20%% and %d used, the next step is to %s", (used, step) => {
    const world = new World([task("a")], { limits: { reserve: 0.2 } });
    world.iterate("a", "progress", { agent: { windows: [{ name: "five_hour", used, resetsAt: world.now + MINUTE }] } });
    expect(world.next().do).toBe(step);
  });

  test("the cooldown comes between iterations, not after the last", () => {
    const world = new World([task("a"), task("b")], { limits: { cooldown: MINUTE } });
    world.iterate("a", "done");
    expect(world.next().wait).toMatchObject({ reason: "cooldown", until: world.now + MINUTE });
    world.iterate("b", "done");
    expect(world.next().do).toBe("final-checks");
  });
});
