import { expect, test } from "vitest";
import { MINUTE, task, World } from "./world.js";

const ON_CLUSTER = { lostGrace: 15 * MINUTE };
const SUBMISSION = { base: "c0", head: "w", outcome: { result: "done" }, worked: true, changed: true, passed: [] };

function restart(world: World, member: number | "checker") {
  if (member === 1) {
    world.add({ type: "run.interrupted" });
    world.add({ type: "run.resumed", policy: world.policy });
  } else for (const type of ["member.lost", "member.returned"]) world.add({ type, member });
}

/** Worker 1's container dies under the task, and the iteration is then concluded as void. */
function die(world: World, id: string, times: number) {
  for (let time = 0; time < times; time++) {
    expect(world.next()).toMatchObject({ do: "work", task: { id } });
    world.begin(id);
    restart(world, 1);
    expect(world.next().do).toBe("conclude");
    world.finish("c0", { result: "void" });
  }
}

test("on a cluster, a task whose container keeps stopping is blocked, and the next one starts", () => {
  const world = new World([task("hungry"), task("next")], ON_CLUSTER);
  die(world, "hungry", 5);
  const { reason, ...step } = world.next();
  expect(step).toMatchObject({ do: "block", task: { id: "hungry", attempts: 0 } });
  expect(reason).toMatch(/stopped 5 times in a row.*resources\.memory/);
  world.add({ type: "task.blocked", task: "hungry", reason });
  expect(world.next()).toMatchObject({ do: "work", task: { id: "next" } });
  world.add({ type: "task.reopened", task: "hungry" });
  die(world, "hungry", 4);
});

test("an iteration that gets to its end starts the count again", () => {
  const world = new World([task("a")], ON_CLUSTER);
  die(world, "a", 4);
  world.iterate("a", "progress");
  die(world, "a", 5);
});

test("where the user resumes the run, interruptions are not counted", () => {
  die(new World([task("a")]), "a", 30);
});

test("of tasks whose checks stop the checker together, only the one that does so alone is given up", () => {
  const world = new World([task("a"), task("b")], { ...ON_CLUSTER, parallel: 2 });
  const of = (id: string) => ({ worker: id === "a" ? 1 : 2, iteration: id === "a" ? 1 : 2, task: id });
  for (const id of ["a", "b"]) {
    world.add({ type: "iteration.started", ...of(id), title: id, attempt: 1, head: "c0", tree: "" });
    world.add({ type: "landing.queued", ...of(id), submission: SUBMISSION });
  }
  const landing = () => world.next().group.map(({ task }) => task);
  expect(landing()).toEqual(["a", "b"]);
  restart(world, "checker");
  for (let time = 0; time < 5; time++) {
    expect(landing()).toEqual(["a"]);
    restart(world, "checker");
  }
  expect(landing()).toEqual(["b"]);
  const running = [world.next()];
  expect(world.decide(running)).toMatchObject({
    do: "conclude",
    worker: 1,
    cutShort: expect.stringContaining("stopped 5 times"),
  });
  expect(world.state.restarts.byTask.has("b")).toBe(false);
});

test("a run ends where containers keep stopping outside any task", () => {
  const world = new World([task("a")], ON_CLUSTER);
  world.iterate("a", "done");
  for (let time = 0; time < 20; time++) {
    expect(world.next().do).toBe("final-checks");
    restart(world, "checker");
  }
  expect(world.next()).toMatchObject({ do: "stop", reason: "error", why: expect.stringContaining("stopped 20 times") });
});
