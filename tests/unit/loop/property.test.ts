import fc from "fast-check";
import { expect, test } from "vitest";
import { claimChanges } from "../../../src/run/claims.js";
import { parseEvent } from "../../../src/run/events.js";
import { checksFailure, outcomeBeforeChecks } from "../../../src/run/outcome.js";
import { applyEvent } from "../../../src/run/reduce.js";
import { emptyState } from "../../../src/run/state.js";
import { workerState } from "../../../src/run/workers.js";
import { MINUTE, task, World } from "./world.js";

const CHECKS = ["unit", "lint"];
const often = (weight, value) => ({ weight, arbitrary: fc.constant(value) });

/** What one agent process does. `checks` is what each check would say of the tree that it leaves. */
const behaviour = fc.record({
  how: fc.oneof(
    often(40, "answered"),
    ...["capped", "crashed", "unavailable", "limited", "interrupted"].map((how) => often(4, how)),
    often(1, "unauthorized"),
  ),
  claim: fc.oneof(often(6, "done"), often(3, "none"), often(1, "blocked")),
  changes: fc.oneof(often(4, true), often(1, false)),
  rewrites: fc.oneof(often(15, false), often(1, true)),
  addsTask: fc.oneof(often(8, false), often(1, true)),
  checks: fc.tuple(...CHECKS.map(() => fc.oneof(often(3, true), often(1, false)))),
  minutes: fc.nat(30),
  cost: fc.nat(3),
});

/** What another sandbox has done to a task by the next look, and whether it wins the next race for one. */
const move = fc.record({
  task: fc.nat(7),
  to: fc.constantFrom("working", "blocked", "done", "merged", "free"),
  isQuicker: fc.boolean(),
});

const scenario = fc.record({
  tasks: fc.array(
    fc.record({ priority: fc.nat(2), after: fc.boolean(), human: fc.oneof(often(9, false), often(1, true)) }),
    {
      minLength: 1,
      maxLength: 5,
    },
  ),
  baseline: fc.tuple(...CHECKS.map(() => fc.oneof(often(4, true), often(1, false)))),
  behaviours: fc.array(behaviour, { minLength: 1, maxLength: 30 }),
  moves: fc.option(fc.array(move, { maxLength: 12 }), { nil: undefined, freq: 2 }),
  watch: fc.oneof(often(3, undefined), often(1, 20 * MINUTE)),
  arrivals: fc.array(fc.boolean(), { maxLength: 6 }),
  pick: fc.constantFrom("order", "agent"),
  reviewEvery: fc.option(fc.integer({ min: 1, max: 3 }), { nil: undefined }),
  limits: fc.record({
    iterations: fc.integer({ min: 1, max: 25 }),
    attempts: fc.integer({ min: 1, max: 3 }),
    stalls: fc.integer({ min: 1, max: 4 }),
    cost: fc.integer({ min: 1, max: 60 }),
    time: fc.integer({ min: 10, max: 900 }).map((minutes) => minutes * MINUTE),
    cooldown: fc.constantFrom(0, MINUTE),
  }),
});

/** Plays the runner's part around the real decisions, with a repository whose commits are only their check results. */
function play({ tasks, baseline, behaviours, moves, arrivals, ...policy }, taken) {
  const world = new World(
    tasks.map(({ after, ...rest }, index) =>
      task(`t${index}`, { ...rest, dependsOn: after && index ? [`t${index - 1}`] : [] }),
    ),
    policy,
  );
  const { state } = world;
  const truth = new Map([["c0", baseline]]);
  let head = "c0";
  let calls = 0;
  const rivals = new Map();
  const held = new Set();
  const [movesLeft, arrivalsLeft] = [[...(moves ?? [])], [...arrivals]];
  const isHere = (id) =>
    rivals.get(id)?.state === "done" ? rivals.get(id).merged === true : state.tasks.get(id).status === "done";
  const look = ({ task: index, to } = movesLeft.shift() ?? {}) => {
    const { id, status } = [...state.tasks.values()][index % state.tasks.size] ?? {};
    if (to === "free") rivals.delete(id);
    else if (status === "open") {
      // Even from this sandbox, as when its machine has slept.
      held.delete(id);
      rivals.set(id, { sandbox: "other", ...(to === "merged" ? { state: "done", merged: true } : { state: to }) });
    }
    const news = moves && claimChanges(state.foreignClaims, rivals);
    if (news) world.add(news);
  };
  const take = ({ id }) => {
    if (movesLeft.shift()?.isQuicker) return look({ task: [...state.tasks.keys()].indexOf(id), to: "working" });
    held.add(id);
    world.add({ type: "claims.won", task: id });
  };
  const watch = ({ wait, interval }) => {
    const free = [...state.tasks.values()].filter(
      ({ id, status, human }) => status === "open" && !human && !rivals.has(id),
    );
    expect(free.filter(({ dependsOn }) => dependsOn.every(isHere))).toEqual([]);
    expect(world.now - state.startedAt).toBeLessThan(policy.limits.time);
    world.add({ type: "wait.started", ...wait });
    world.now = Math.min(world.now + interval, wait.until);
    if (arrivalsLeft.shift())
      world.add({ type: "backlog.read", tasks: [task(`new${arrivalsLeft.length}`)], openEnded: false });
  };
  const runAll = (phase) => {
    const named = (passed) => CHECKS.filter((_, index) => truth.get(head)[index] === passed);
    world.add({ type: "checks.finished", phase, passed: named(true), failed: named(false) });
  };
  const call = (role) => {
    expect(state.cost ?? 0).toBeLessThan(policy.limits.cost);
    expect(world.now - state.startedAt).toBeLessThan(policy.limits.time);
    const does = behaviours[calls++ % behaviours.length];
    world.now += does.minutes * MINUTE + 1000;
    const end = { how: does.how, why: does.how, resetsAt: world.now + does.minutes * MINUTE };
    world.agentEnds({ end, cost: does.cost }, role);
    return { ...does, end };
  };
  const work = ({ id, worked, status, human, dependsOn }) => {
    expect([status, human]).toEqual(["open", false]);
    expect([rivals.has(id), held.has(id)]).toEqual([false, moves !== undefined]);
    expect(dependsOn.filter((other) => !isHere(other))).toEqual([]);
    expect([undefined, id]).toContain(workerState(state).pending);
    const before = truth.get(state.good);
    world.begin(id, head);
    const does = call("work");
    const changed = does.changes && !does.rewrites;
    if (changed) {
      head = `c${truth.size}`;
      truth.set(head, does.checks);
    }
    const declaration = { is: does.claim, why: "no" };
    const evidence = {
      ...does,
      message: "",
      declaration,
      rewritten: does.rewrites,
      changed,
      worked: worked || head !== state.good,
    };
    const results = CHECKS.map((name, index) => ({
      name,
      passed: truth.get(head)[index],
      gating: state.green.has(name),
    }));
    const accepted = {
      passed: results.filter(({ passed }) => passed).map(({ name }) => name),
      commits: [],
      worked: true,
    };
    const outcome = outcomeBeforeChecks(evidence) ??
      checksFailure(results) ?? { result: declaration.is === "done" ? "done" : "progress", accepted };
    world.finish(head, outcome);
    for (const [index, passed] of before.entries()) if (passed) expect(truth.get(state.good)[index]).toBe(true);
    if (state.tasks.get(id).status === "done")
      expect([state.good, does.claim, evidence.worked]).toEqual([head, "done", true]);
    if (does.addsTask) world.add({ type: "backlog.read", tasks: [task(`added${calls}`)], openEnded: false });
  };

  runAll("baseline");
  for (let steps = 0; steps < 100_000; steps++) {
    look();
    const next = world.next();
    taken.add(next.do);
    if (next.do === "stop") return { world, rivals, stop: next, passing: truth.get(head) };
    if (next.do === "work") work(next.task);
    else if (next.do === "claim") take(next.task);
    else if (next.do === "watch") watch(next);
    else if (next.do === "roll-back") {
      head = state.good;
      world.add({ type: "work.shelved", task: next.task, rescue: "rescue" });
    } else if (next.do === "reset") world.add({ type: "setup.repeated" });
    else if (next.do === "wait") world.now = next.wait.until;
    else if (next.do === "final-checks") runAll("final");
    else if (next.do === "pick") {
      if (call("pick").how === "answered") world.add({ type: "task.picked", task: next.among.at(-1).id, why: "" });
    } else if (next.do === "review") {
      if (call("review").how === "answered")
        world.add({ type: "review.finished", understood: true, added: [], amended: [] });
    } else {
      head = state.good;
      world.add({ type: "task.blocked", task: next.task.id, reason: next.reason });
    }
  }
  throw new Error("the run did not end");
}

test("whatever agents and other sandboxes do, a run keeps to its limits and claims, and breaks no check", () => {
  const [reasons, taken] = [new Set(), new Set()];
  fc.assert(
    fc.property(scenario, (given) => {
      const { world, rivals, stop, passing } = play(given, taken);
      const tasks = [...world.state.tasks.values()];
      reasons.add(stop.reason);
      expect(world.state.iterations).toBeLessThanOrEqual(given.limits.iterations);
      for (const { attempts } of tasks) expect(attempts).toBeLessThanOrEqual(given.limits.attempts);
      if (stop.reason === "done") {
        expect(passing).toEqual([true, true]);
        expect(tasks.filter(({ id, status, human }) => !human && status !== "done" && !rivals.has(id))).toEqual([]);
      }
      if (given.watch) expect(["done", "blocked"]).not.toContain(stop.reason);

      const replayed = emptyState();
      for (const line of world.lines) applyEvent(replayed, parseEvent(line));
      expect(replayed).toEqual(world.state);
    }),
    { seed: 20261225, numRuns: 600 },
  );
  expect([...reasons]).toEqual(
    expect.arrayContaining(["done", "blocked", "iterations", "time", "cost", "stalled", "auth"]),
  );
  expect([...taken]).toEqual(expect.arrayContaining(["claim", "watch", "roll-back", "pick", "review", "block"]));
});
