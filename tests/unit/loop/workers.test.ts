import { expect, test } from "vitest";
import { MINUTE, task, World } from "./world.js";

const SUBMISSION = { base: "c0", head: "w", outcome: { result: "done" }, worked: true, changed: true, passed: [] };
const ACCEPTED = { passed: ["test"], commits: [], worked: true };

/** A world in which worker 1 has begun the first task, worker 2 the second, and so on. */
function busyWorld(ids, policy = {}) {
  const world = new World(
    ids.map((id) => task(id)),
    { parallel: ids.length, ...policy },
  );
  const of = (id) => ({ worker: ids.indexOf(id) + 1, iteration: ids.indexOf(id) + 1, task: id });
  for (const id of ids)
    world.add({ type: "iteration.started", ...of(id), title: id, attempt: 1, head: "c0", tree: "" });
  return Object.assign(world, {
    queue: (id) => world.add({ type: "landing.queued", ...of(id), submission: SUBMISSION }),
    end: (id, outcome) => world.add({ type: "iteration.finished", ...of(id), head: "c0", ...outcome }),
    callEnds(id, result) {
      const call = { call: 1, role: "work", ms: MINUTE, exit: "" };
      world.add({ type: "agent.finished", ...of(id), ...call, result: { message: "", ...result } });
    },
  });
}

const groupOf = (next) => next.group.map(({ task }) => task);

test("the head of the longest chain starts first", () => {
  const tasks = [task("alone"), task("head"), task("tail", { dependsOn: ["head"] })];
  expect(new World(tasks, { parallel: 2 }).next().task.id).toBe("head");
  expect(new World(tasks).next().task.id).toBe("alone");
});

test("waiting tasks are checked together in the order in which they came, and in halves after a failure", () => {
  const world = busyWorld(["a", "b", "c"]);
  for (const id of ["c", "a", "b"]) world.queue(id);
  expect(groupOf(world.next())).toEqual(["c", "a", "b"]);
  world.add({ type: "landing.split", tasks: ["c", "a", "b"] });
  expect(groupOf(world.next())).toEqual(["c", "a"]);
});

test("a lost worker's finished work lands, and a run that cannot go on without that worker names it", () => {
  const world = busyWorld(["a", "b"]);
  for (const id of ["b", "a"]) world.queue(id);
  world.add({ type: "member.lost", member: 2 });
  expect(groupOf(world.next())).toEqual(["b", "a"]);
  world.end("b", { result: "progress", lostRace: true, head: "w", base: "c0" });
  world.end("a", { result: "done", accepted: ACCEPTED });
  world.now = world.next().until;
  expect(world.next()).toMatchObject({ reason: "error", why: expect.stringContaining("worker 2 stopped") });
});

/** `a` has lost this many races, and `b` waits to land. */
function outrunWorld(races) {
  const world = busyWorld(["a", "b"]);
  for (let race = 0; race < races; race++)
    world.end("a", { result: "progress", lostRace: true, head: "w", base: "c0" });
  world.add({ type: "backlog.read", tasks: [], order: ["a", "b"], openEnded: false });
  world.queue("b");
  return world;
}

test("from a task's second lost race on, the queue waits for its next iteration", () => {
  expect(groupOf(outrunWorld(1).next())).toEqual(["b"]);

  const world = outrunWorld(2);
  const work = world.decide([]);
  expect(work).toMatchObject({ do: "work", task: { id: "a" } });
  world.add({
    type: "iteration.started",
    worker: 1,
    iteration: 3,
    task: "a",
    title: "a",
    attempt: 1,
    head: "w",
    tree: "",
  });
  expect(world.decide([work])).toEqual({ do: "idle" });
  world.queue("a");
  expect(groupOf(world.decide([]))).toEqual(["a"]);
  world.end("a", { result: "failed", head: "w", base: "c0" });
  expect(groupOf(world.decide([]))).toEqual(["b"]);
});

test("the queue does not wait for a task that keeps losing but cannot go on", () => {
  const stopping = outrunWorld(2);
  stopping.add({ type: "run.stopping", now: false });
  expect(groupOf(stopping.decide([]))).toEqual(["b"]);
});

/** How many of the workers that hold unfinished work get to start at once. */
function startedAtOnce(world) {
  for (const id of world.state.tasks.keys())
    world.end(id, { result: "progress", lostRace: true, head: "w", base: "c0" });
  const running = [];
  for (let next = world.next(); next.do === "work"; next = world.decide(running)) running.push(next);
  return running.length;
}

test("with a lower --parallel, the unfinished tasks of the other workers take turns", () => {
  expect(startedAtOnce(busyWorld(["a", "b", "c", "d"]))).toBe(4);
  expect(startedAtOnce(busyWorld(["a", "b", "c", "d"], { parallel: 1 }))).toBe(1);
});

test("once agents have used up their shares of the budget, half as many work at once", () => {
  const world = busyWorld(["a", "b", "c", "d"]);
  for (const id of ["a", "b"]) world.callEnds(id, { end: { how: "capped", why: "its share", shares: 4 } });
  expect(startedAtOnce(world)).toBe(2);
});

test("while a sync is being checked, a free worker waits only if that has brought tasks", () => {
  const whileChecking = (more) => {
    const world = new World([task("a")], { parallel: 2 });
    const request = { do: "sync", id: "s", head: "1".repeat(40), branch: "main", ...more };
    world.add({ type: "request.placed", request });
    world.add({ type: "backlog.read", tasks: [], openEnded: false });
    return world.decide([{ do: "answer", request }]).do;
  };
  expect([whileChecking({}), whileChecking({ bringsTasks: true })]).toEqual(["work", "idle"]);
});

test("after a usage limit, a task goes back to the worker that can resume its session", () => {
  const world = busyWorld(["b", "a"]);
  world.add({ type: "backlog.read", tasks: [], order: ["a", "b"], openEnded: false });
  for (const id of ["a", "b"]) {
    const end = { how: "limited", why: "limit", resetsAt: world.now + MINUTE };
    world.callEnds(id, { end, session: { id: crypto.randomUUID() } });
    world.end(id, { result: "void" });
  }
  world.now = world.next().wait.until;
  expect(world.next()).toMatchObject({ do: "work", worker: 2, task: { id: "a" } });
});

test("a review's findings wait for an iteration that starts after it, and what lands during it is reviewed later", () => {
  const world = busyWorld(["a", "b"]);
  world.add({ type: "agent.started", worker: 3, call: 3, role: "review", prompt: "" });
  world.end("a", { result: "done", head: "c1", accepted: ACCEPTED });
  world.add({ type: "review.finished", worker: 3, understood: true, added: [], amended: [], remarks: "Mind the gap" });
  world.end("b", { result: "done", head: "c2", accepted: ACCEPTED });
  expect(world.state).toMatchObject({ remarks: "Mind the gap", reviewed: "c0" });
});

test("a task does not land while its last result is being reported", () => {
  const world = busyWorld(["a", "b"]);
  world.queue("a");
  const working = { do: "work", worker: 2, task: task("b") };
  expect(world.decide([working, { do: "report", task: task("a") }]).do).toBe("idle");
  expect(world.decide([working, { do: "report", task: task("b") }]).do).toBe("land");
});

test("work that began during the final checks makes them due again when it lands", () => {
  const world = busyWorld(["a"]);
  world.add({ type: "checks.finished", phase: "final", passed: ["test"], failed: [] });
  world.end("a", { result: "done", head: "c1", accepted: ACCEPTED });
  expect(world.next().do).toBe("final-checks");
});

test("a sync while the run lies interrupted does not count the pause as time that the run took", () => {
  const world = busyWorld(["a"]);
  world.add({ type: "run.interrupted" });
  world.now += 600 * MINUTE;
  world.add({ type: "branch.moved", head: "c1", base: "u1", passed: [] });
  world.add({ type: "run.resumed", policy: world.policy });
  expect(world.state.downtime).toBe(600 * MINUTE);
});

test("a run that resumes does not go back to a commit that it was offered before the interruption", () => {
  const world = busyWorld(["a"]);
  world.add({ type: "request.placed", request: { do: "sync", id: "1", head: "a".repeat(40), branch: "main" } });
  expect(world.next().do).toBe("answer");
  world.add({ type: "run.interrupted" });
  world.add({ type: "run.resumed", policy: world.policy });
  expect(world.state.requests).toEqual([]);
});

test.each([
  ["its own", "a".repeat(40), true],
  ["a later", "b".repeat(40), false],
])("an open sync task stays only if the base moves to its own commit: %s commit", (_, base, stays) => {
  const world = new World([]);
  const sync = { do: "sync", id: "1", head: "a".repeat(40), branch: "main" };
  const added = task("sandbox-sync", { attempts: 0, commits: [], flags: [], denied: [], sync });
  world.add({ type: "branch.moved", head: "c0", base: "u0", passed: [] });
  world.add({ type: "sync.assigned", added });
  world.add({ type: "branch.moved", head: "c1", base, passed: [] });
  expect(world.state.tasks.has("sandbox-sync")).toBe(stays);
});
