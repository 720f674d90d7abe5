import { describe, expect, test } from "vitest";
import { hasChanges } from "../../../src/run/backlog/reconcile.js";
import { claimChanges } from "../../../src/run/claims.js";
import { summarize } from "../../../src/run/summary.js";
import { MINUTE, task, World } from "../loop/world.js";

/** Tells the world what the sandbox `other` has, as a look at the claims does. */
function look(world: World, claims = {}) {
  const tasks = new Map(
    Object.entries(claims).map(([id, state]) => [
      id,
      state === "merged" ? { sandbox: "other", state: "done", merged: true } : { sandbox: "other", state },
    ]),
  );
  const news = claimChanges(world.state.foreignClaims, tasks);
  if (news) world.add(news);
  return news;
}

function end(world: World) {
  if (world.next().do === "final-checks")
    world.add({ type: "checks.finished", phase: "final", passed: [], failed: [] });
  return world.next();
}

describe("among several sandboxes", () => {
  test("a task is claimed before it is worked on, and one that another gets first is passed over", () => {
    const world = new World([task("a"), task("b")]);
    look(world);
    expect(world.next()).toMatchObject({ do: "claim", task: { id: "a" } });
    look(world, { a: "working" });
    expect(world.next()).toMatchObject({ do: "claim", task: { id: "b" } });
    world.add({ type: "claims.won", task: "b" });
    expect(world.next()).toMatchObject({ do: "work", task: { id: "b" } });
    world.iterate("b", "done");

    expect(end(world)).toMatchObject({ do: "stop", reason: "done" });
    expect(summarize(world.state).tasks[0]).toMatchObject({ status: "open", claim: { sandbox: "other" } });
    look(world, {});
    expect(world.next()).toMatchObject({ do: "claim", task: { id: "a" } });
  });

  test("an agent picks among the free tasks, and again if its pick has gone meanwhile", () => {
    const world = new World(
      [..."abcd"].map((id) => task(id)),
      { pick: "agent" },
    );
    const among = () => world.next().among.map(({ id }) => id);
    look(world, { a: "working" });
    expect(among()).toEqual(["b", "c", "d"]);
    world.add({ type: "task.picked", task: "c", why: "" });
    expect(world.next()).toMatchObject({ do: "claim", task: { id: "c" } });
    look(world, { a: "working", c: "working" });
    expect(among()).toEqual(["b", "d"]);
  });

  test.each(["working", "done", "blocked"])(
    "behind a task that is %s in another, a run ends with work left",
    (state) => {
      const world = new World([task("a"), task("b", { dependsOn: ["a"] }), task("c", { dependsOn: ["b"] })]);
      look(world, { a: state });
      expect(end(world)).toEqual({ do: "stop", reason: "blocked", why: "2 tasks waiting for work in other" });
      expect(summarize(world.state).tasks[1].waitingForClaims).toEqual([{ task: "a", sandbox: "other", state }]);
    },
  );

  test.each([
    ["is open in the backlog", [task("a"), task("b", { dependsOn: ["a"] })]],
    ["is ticked in the backlog", [task("a", { status: "done" }), task("b", { dependsOn: ["a"] })]],
    ["is a closed issue", [task("b", { closedBlockers: ["a"] })]],
  ])("a dependency that another has done and that %s counts only once its commits are here", (_, tasks) => {
    const world = new World(tasks);
    look(world, { a: "done" });
    expect(world.next()).toMatchObject({ do: "stop", reason: "blocked" });
    look(world, { a: "merged" });
    expect(world.next()).toMatchObject({ do: "claim", task: { id: "b" } });
  });

  test("a run that resumes after its task was taken over voids the iteration, and sets the work aside", () => {
    const world = new World([task("a")]);
    look(world);
    world.add({ type: "claims.won", task: "a" });
    world.begin("a");
    world.add({ type: "run.resumed", policy: world.policy });
    expect(world.state.claimed.size).toBe(0);
    look(world, { a: "working" });
    expect(world.next()).toEqual({ do: "conclude", worker: 1, cutShort: "other has taken the task over" });
    world.finish("c1", { result: "void" });
    expect(world.next()).toEqual({ do: "roll-back", worker: 1, task: "a" });
  });

  test("a task that is another by now, under the same id, is claimed anew", () => {
    const world = new World([task("a")]);
    look(world);
    world.add({ type: "claims.won", task: "a" });
    world.add({ type: "backlog.read", tasks: [task("a", { title: "New", afresh: true })], openEnded: false });
    expect(world.next().do).toBe("claim");
  });

  test("the journal hears only of changes", () => {
    const world = new World([task("a"), task("b")]);
    look(world, { a: "working", b: "working" });
    expect(look(world, { a: "working", b: "working" })).toBeUndefined();
    expect(look(world, { a: "done" })).toMatchObject({ taken: [{ task: "a", state: "done" }], freed: ["b"] });
  });
});

describe("a run that watches", () => {
  function watching(limits = {}, cost = 0) {
    const world = new World([task("a")], { watch: MINUTE, limits });
    world.iterate("a", "done", { agent: { cost } });
    const next = end(world);
    if (next.do === "watch") world.add({ type: "wait.started", ...next.wait });
    return world;
  }

  test("waits where another would end, and takes up a new task", () => {
    const world = watching();
    expect(world.decide()).toMatchObject({ do: "watch", interval: MINUTE, wait: { why: "every task is done" } });
    expect(hasChanges(world.state, { type: "backlog.read", tasks: [], openEnded: false })).toBe(false);
    look(world, {});
    expect(summarize(world.state).state).toBe("waiting");
    world.add({ type: "backlog.read", tasks: [task("b")], openEnded: false });
    expect(world.next()).toMatchObject({ do: "claim", task: { id: "b" } });
  });

  test("also waits beside a blocked task", () => {
    const world = new World([task("a", { status: "blocked" })], { watch: MINUTE });
    expect(world.next()).toMatchObject({ do: "watch", wait: { why: "1 task blocked" } });
  });

  test("ends at each of its limits, and when asked", () => {
    expect(watching({ iterations: 1 }).next()).toMatchObject({ reason: "iterations" });
    expect(watching({ cost: 2 }, 2).next()).toMatchObject({ reason: "cost" });
    const late = watching({ time: MINUTE });
    late.now += MINUTE;
    expect(late.next()).toMatchObject({ reason: "time" });
    const stopped = watching();
    stopped.add({ type: "run.stopping", now: false });
    expect(stopped.next()).toMatchObject({ reason: "stopped" });
  });

  test("backs off while the backlog cannot be read, and then watches again", () => {
    const world = watching();
    world.add({ type: "backlog.unavailable", why: "down" });
    const { wait } = world.decide();
    expect(wait.reason).toBe("backoff");
    world.add({ type: "wait.started", ...wait });
    world.now = wait.until;
    expect(world.next().do).toBe("watch");
  });
});
