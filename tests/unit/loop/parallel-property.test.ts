import fc from "fast-check";
import { expect, test } from "vitest";
import { parseEvent } from "../../../src/run/events.js";
import { applyEvent } from "../../../src/run/reduce.js";
import { stallReason } from "../../../src/run/stall.js";
import { emptyState } from "../../../src/run/state.js";
import { resourcesOf } from "../../../src/run/steps.js";
import { dueWait } from "../../../src/run/waits.js";
import { mostAtOnce, openIterations, rightOfWay, workerState } from "../../../src/run/workers.js";
import { Crew } from "./crew.js";
import { MINUTE } from "./world.js";

const mostly = (usual, other) =>
  fc.oneof({ weight: 3, arbitrary: fc.constant(usual) }, { weight: 1, arbitrary: other });

const scenario = fc.record({
  parallel: fc.integer({ min: 1, max: 8 }),
  /** For each task, the tasks that it needs. Only earlier ones count. */
  tasks: fc.array(fc.array(fc.nat(13), { maxLength: 3 }), { minLength: 1, maxLength: 14, size: "max" }),
  pick: mostly("order", fc.constant("agent")),
  reviewEvery: mostly(undefined, fc.integer({ min: 1, max: 4 })),
  limits: fc.record({
    iterations: mostly(500, fc.integer({ min: 1, max: 20 })),
    cost: mostly(5000, fc.integer({ min: 1, max: 30 })),
    time: mostly(5000 * MINUTE, fc.constantFrom(3 * MINUTE, 20 * MINUTE)),
    attempts: fc.integer({ min: 1, max: 3 }),
    conflicts: fc.integer({ min: 1, max: 5 }),
    stalls: mostly(50, fc.integer({ min: 1, max: 3 })),
  }),
  mishaps: fc.nat(12),
  dice: fc.infiniteStream(fc.noBias(fc.nat(999_999))),
});

/** Something from outside: a member is lost or returns, the coordinator is killed, or the user asks for something. */
function mishap(crew, id) {
  const { state, policy } = crew;
  const place = (request) => crew.add({ type: "request.placed", request: { id, ...request } });
  const others = Array.from({ length: policy.parallel - 1 }, (_, index) => index + 2);
  const lose = () => crew.lose(crew.oneOf(["checker", ...others]));
  const bringBack = () => [...state.lost.keys()].map((member) => crew.add({ type: "member.returned", member }));
  const reject = () => {
    const task = crew.branch.findLast((landed) => landed !== "sandbox-sync") ?? "t0";
    place({ do: "reject", task, why: "no", also: [] });
  };
  const sync = () => place({ do: "sync", head: "a".repeat(40), branch: "main" });
  const verify = () => place({ do: "verify", commit: "a".repeat(40) });
  crew.oneOf([lose, lose, bringBack, () => crew.kill(), reject, reject, sync, verify])();
}

/** Unless a limit, a wait or the backlog's source holds it back, a free worker means that no task is ready. */
function expectNoWaste(crew) {
  const { state, policy, world, branch } = crew;
  const { limits } = policy;
  const running = [...crew.running.keys()];
  const begun = new Set(
    [...running.filter((step) => step.do === "work"), ...openIterations(state)].map((s) => s.worker),
  );
  const isHeld =
    running.some((step) => ["read", "report", "pick"].includes(step.do)) ||
    state.iterations + begun.size >= limits.iterations ||
    state.cost >= limits.cost ||
    world.now - state.startedAt - state.downtime >= limits.time ||
    dueWait(state, limits, world.now) ||
    stallReason(state, limits);
  if (isHeld) return;

  const isSpent = ({ id, status, attempts, conflicts }) =>
    status === "open" && (state.gaveUp.has(id) || attempts >= limits.attempts || conflicts >= limits.conflicts);
  const tasks = [...state.tasks.values()];
  const busy = [...running.flatMap(resourcesOf), ...state.lost.keys(), ...begun];
  const free = Array.from({ length: policy.parallel }, (_, index) => index + 1).filter((one) => !busy.includes(one));
  const started = [...running.flatMap((step) => step.task?.id ?? []), ...openIterations(state).map(({ task }) => task)];
  const ready = tasks.filter(
    (one) =>
      one.status === "open" &&
      !isSpent(one) &&
      !started.includes(one.id) &&
      one.dependsOn.every((other) => branch.includes(other)) &&
      (!crew.clones.has(one.id) || free.includes(crew.clones.get(one.id))),
  );
  // A worker stays free for each task that waits to be blocked in it, and where the budget is too short for all.
  if (ready.length > 0 && new Set(started).size < mostAtOnce(state, policy))
    expect(free.length).toBeLessThanOrEqual(tasks.filter(isSpent).length);

  const canLand = ({ worker, queued }) =>
    queued &&
    (running.length === 0 || (rightOfWay(state) ?? worker) === worker) &&
    !(queued.review && queued.checkedOn) &&
    !running.some((step) => step.worker === worker);
  if (!busy.includes("branch") && !busy.includes("checker")) expect(openIterations(state).filter(canLand)).toEqual([]);
}

function play({ mishaps, dice, ...given }, seen) {
  const crew = new Crew(given, (sides) => dice.next().value % sides, seen);
  const { world, state, running } = crew;
  for (let turn = 0; turn < 20_000; turn++) {
    expect(state.iterations + openIterations(state).length).toBeLessThanOrEqual(given.limits.iterations);
    if (mishaps > 0 && crew.roll(15) === 0) mishap(crew, `request ${mishaps--}`);

    const next = world.decide([...running.keys()]);
    if (next.do === "stop" || next.do === "wait") expect(running.size).toBe(0);
    if (next.do === "stop") {
      expect(next.reason === "error" && state.lost.size === 0).toBe(false);
      if (next.reason !== "error" || crew.roll(4) === 0) return { crew, stop: next };
      // The user runs `up` again.
      crew.kill();
    } else if (next.do === "wait") {
      crew.add({ type: "wait.started", ...next.wait });
      world.now = next.wait.until;
    } else if (next.do === "idle") {
      expectNoWaste(crew);
      if (running.size > 0) crew.advance(crew.oneOf([...running.keys()]));
      else world.now = next.until;
    } else {
      const occupied = [...[...running.keys()].flatMap((step) => step.worker ?? []), ...state.lost.keys()];
      expect(occupied).not.toContain(next.worker);
      crew.start(next);
    }
  }
  throw new Error("the run did not end");
}

test("under any order of finishes, conflicts, requests and kills, each task lands once, after those that it needs", () => {
  const seen = new Set();
  fc.assert(
    fc.property(scenario, (given) => {
      const { crew, stop } = play(given, seen);
      const { state, branch, landings, rejections, reported } = crew;
      seen.add(`stop as ${stop.reason}`);
      for (const { id, status, attempts, conflicts = 0, sync } of state.tasks.values()) {
        expect((landings.get(id) ?? 0) - (rejections.get(id) ?? 0)).toBe(status === "done" ? 1 : 0);
        expect(attempts).toBeLessThanOrEqual(given.limits.attempts);
        expect(conflicts).toBeLessThanOrEqual(given.limits.conflicts);
        if (!sync) expect(reported.get(id) ?? "open").toBe(status);
        if (stop.reason === "done") expect(branch).toContain(id);
      }
      // The journal knows of all work that has not landed.
      for (const [task, worker] of crew.clones) {
        const { open, pending } = workerState(state, worker);
        expect(open?.task ?? pending).toBe(task);
      }
      if (stop.reason === "done" || stop.reason === "blocked") expect(state.requests).toEqual([]);

      const replayed = emptyState();
      for (const line of crew.world.lines) applyEvent(replayed, parseEvent(line));
      expect(replayed).toEqual(state);
    }),
    { seed: 20261231, numRuns: 300, endOnFailure: true },
  );
  const stops = ["done", "blocked", "iterations", "time", "cost", "stalled", "error"].map((one) => `stop as ${one}`);
  const steps = ["group", "conclude", "pick", "review", "block", "roll-back", "wait.started", "landing.split"];
  const mishaps = ["member.lost", "member.returned", "run.resumed", "sync.assigned", "task.rejected"];
  expect([...stops, ...steps, ...mishaps].filter((one) => !seen.has(one))).toEqual([]);
}, 120_000);
