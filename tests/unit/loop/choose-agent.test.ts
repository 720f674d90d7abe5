import { expect, test } from "vitest";
import { agentForCall, agentForTask } from "../../../src/run/choose-agent.js";
import { MAX_OUTAGES } from "../../../src/run/waits.js";
import { MINUTE, task, World } from "./world.js";

const agent = { kind: "claude", model: "sonnet", disallowedTools: [] };
const fallback = { kind: "pi", model: "qwen", disallowedTools: [] };

/** A run whose iterations go to whichever agent is chosen. */
function run(tasks: object[], more: object = { fallback }, policy = {}) {
  const world = new World(tasks, policy);
  const work = { agent, policy: world.policy, ...more };
  const call = (chosen, role: string, result = {}) => {
    world.add({ type: "agent.started", call: 1, role, prompt: "", kind: chosen.agent.kind, rank: chosen.rank });
    world.agentEnds(result, role);
    return chosen.agent.model;
  };
  return {
    world,
    limited: (minutes: number) => ({ end: { how: "limited", why: "limit", resetsAt: world.now + minutes * MINUTE } }),
    review: (reviewer, result?) => call(agentForCall(world.state, work, reviewer, world.now), "accept", result),
    /** Returns the model that worked. */
    iterate(result: string, ending = {}) {
      const next = world.next();
      expect(next.do).toBe("work");
      world.begin(next.task.id);
      const model = call(agentForTask(world.state, work, next.task, world.now), "work", ending);
      const accepted = result === "done" ? { passed: [], commits: [], worked: true } : undefined;
      world.finish(result === "void" ? world.state.good : `c${world.lines.length}`, { result, accepted });
      return model;
    },
  };
}

test("a task's own model does its attempts, until the last is escalated", () => {
  const { iterate } = run([task("a", { model: "haiku" }), task("b")], { escalate: "opus" });
  expect(["failed", "failed", "done", "done"].map((result) => iterate(result))).toEqual([
    "haiku",
    "haiku",
    "opus",
    "sonnet",
  ]);
});

test("a task's model that the provider refuses gives way to the agent's own", () => {
  const { iterate } = run([task("a", { model: "gpt-5" })]);
  const refused = { end: { how: "interrupted", why: "404" }, refusedModel: "gpt-5" };
  expect([iterate("void", refused), iterate("done")]).toEqual(["gpt-5", "sonnet"]);
});

test("a model that is taken off a task no longer counts", () => {
  const { world, iterate } = run([task("a", { model: "haiku" })]);
  world.add({ type: "backlog.read", tasks: [task("a")], openEnded: false });
  expect(iterate("done")).toBe("sonnet");
});

test("the fallback works and reviews until the reset, and without one the run waits", () => {
  const { world, iterate, review, limited } = run([task("a", { model: "haiku" }), task("b"), task("c")]);
  expect([iterate("void", limited(60)), iterate("done")]).toEqual(["haiku", "qwen"]);
  const otherReviewer = { kind: "codex", model: "gpt" };
  expect([review({ ...agent, model: "opus" }), review(otherReviewer), iterate("done")]).toEqual([
    "qwen",
    "gpt",
    "qwen",
  ]);
  world.now += 61 * MINUTE;
  expect(iterate("done")).toBe("sonnet");

  const alone = run([task("a")], {});
  alone.iterate("void", alone.limited(60));
  expect(alone.world.next().do).toBe("wait");
});

test.for([
  [30, "qwen"],
  [90, "sonnet"],
] as const)(
  "with a fallback that is limited for %i minutes, the run waits for the first to return",
  ([minutes, model]) => {
    const { world, iterate, limited } = run([task("a")]);
    iterate("void", limited(60));
    iterate("void", limited(minutes));
    const { wait } = world.next();
    expect(Math.round((wait.until - world.now) / MINUTE)).toBe(Math.min(minutes, 60));
    world.now = wait.until;
    expect(iterate("done")).toBe(model);
  },
);

test("an overload, and another reviewer's limit, are waited out although there is a fallback", () => {
  const overloaded = run([task("a")]);
  overloaded.iterate("void", { end: { how: "unavailable", why: "529" } });
  const reviewed = run([task("a")]);
  reviewed.review({ kind: "codex" }, reviewed.limited(60));
  expect([overloaded, reviewed].map(({ world }) => world.next().wait.reason)).toEqual(["backoff", "usage-limit"]);
});

test("a fallback that stays out of reach does not end the run", () => {
  const { world, iterate, limited } = run([task("a")]);
  iterate("void", limited(300));
  for (let tries = 0; tries <= MAX_OUTAGES; tries++) {
    expect(iterate("void", { end: { how: "unavailable", why: "down" } })).toBe("qwen");
    world.now = world.next().wait.until;
  }
});

test("limits.tokens counts input and output, and stops the run", () => {
  const { world, iterate } = run([task("a"), task("b"), task("c")], {}, { limits: { tokens: 2000 } });
  for (const _ of ["a", "b"]) iterate("done", { tokens: { input: 900, output: 100 } });
  expect(world.next()).toEqual({ do: "stop", reason: "tokens", why: "it reached its limit of 2,000 tokens" });
});
