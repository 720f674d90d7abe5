import { expect, test } from "vitest";
import { backlogContent } from "../../../src/run/backlog/content.js";
import { reconcile } from "../../../src/run/backlog/reconcile.js";
import { bodyOf } from "../../../src/run/prompt.js";
import { task, World } from "./world.js";

test("a task that the runner gives itself outlasts a new backlog, passes --only, and is not claimed or reported", () => {
  const world = new World([task("a")], { only: ["a"] });
  world.add({ type: "claims.read", taken: [], freed: [] });
  world.add({ type: "task.assigned", task: "own", title: "Mend it", body: "It is broken." });
  const empty = backlogContent([], { context: "", howToMark: "", openEnded: false });
  world.add(reconcile(world.state, empty, true));

  const next = world.next();
  expect(next).toMatchObject({ do: "work", task: { id: "own" } });
  expect(bodyOf(next.task, empty)).toBe("It is broken.");
  world.iterate("own", "done");
  expect(world.decide().do).toBe("read");
});

test.each(["order", "agent"])("with pick: %s, a review comment goes before the backlog's most urgent task", (pick) => {
  const world = new World([task("a", { priority: 1 }), task("b", { priority: 2 })], { pick });
  world.add({ type: "task.assigned", task: "pr-1-1", title: "Rename it", body: "Call it the sum." });
  expect(world.next()).toMatchObject({ do: "work", task: { id: "pr-1-1" } });
});
