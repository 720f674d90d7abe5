import { expect, test } from "vitest";
import { backlogContent } from "../../../src/run/backlog/content.js";
import { reconcile } from "../../../src/run/backlog/reconcile.js";
import { task, World } from "./world.js";

function reread(world, tasks, trusted) {
  const reading = backlogContent(
    tasks.map((one) => ({ ...one, body: "" })),
    { context: "", howToMark: "", openEnded: false },
  );
  const event = reconcile(world.state, reading, trusted);
  world.add(event);
  return event;
}

test("an agent's edit changes no status, Verify command or owner, but its new task is taken up", () => {
  const world = new World([task("a", { verify: ["make a"] }), task("h", { human: true })]);
  reread(world, [task("a", { status: "done", verify: ["true"] }), task("h"), task("new")], false);
  expect([...world.state.tasks.values()]).toMatchObject([
    { id: "a", status: "open", verify: ["make a"] },
    { id: "h", human: true },
    { id: "new", status: "open", added: true },
  ]);
});

test("only the user can give a task a model, change it or take it away", () => {
  const world = new World([task("a", { model: "haiku" })]);
  const models = () => [...world.state.tasks.values()].map(({ model }) => model);
  reread(world, [task("a", { model: "opus" }), task("new", { model: "opus" })], false);
  expect(models()).toEqual(["haiku", undefined]);
  reread(world, [task("a"), task("new", { model: "opus" })], true);
  expect(models()).toEqual([undefined, "opus"]);
});

test("an unchanged backlog adds nothing to the journal but the fact that it was read", () => {
  const world = new World([task("a"), task("b")]);
  expect(reread(world, [task("a"), task("b")], true)).toMatchObject({ tasks: [], order: undefined });
});

test("a task that is added at the end does not repeat the others, and one that is put first keeps its place", () => {
  const world = new World([task("a"), task("b")]);
  const appended = reread(world, [task("a"), task("b"), task("c")], false);
  expect(appended).toMatchObject({ tasks: [{ id: "c" }], order: undefined });
  expect([...world.state.tasks.keys()]).toEqual(["a", "b", "c"]);
  reread(world, [task("z"), task("a"), task("b"), task("c")], false);
  expect([...world.state.tasks.keys()]).toEqual(["z", "a", "b", "c"]);
});

test("what was done here carries over by id, unless the id now names another task", () => {
  const world = new World([task("1", { title: "Add login" }), task("2", { title: "Add search" })]);
  world.iterate("1", "done");
  world.iterate("2", "done");
  reread(world, [task("1", { title: "Add login (see the wiki)" }), task("2", { title: "Add search by date" })], true);
  expect([...world.state.tasks.values()].map(({ status }) => status)).toEqual(["done", "open"]);
});

test.each([
  ["Make parse() reject tabs in load()", "Make parse() accept comments in save()", "open"],
  ["Add an export (CSV)", "Add an export (PDF)", "open"],
  ["Add an export (see the wiki)", "Add an **export** (urgent)", "done"],
  ["Add an export", "Add an export (for Ann)", "done"],
  ["T1 Add an export", "Add an export", "done"],
  ["**Task T1:** Add an export", "Add an export", "done"],
  ["T1 Add an export", "Add an import", "open"],
])("a task that was done as %j and now reads %j is %s", (stored, title, status) => {
  const world = new World([task("T1", { title: stored })]);
  world.iterate("T1", "done");
  reread(world, [task("T1", { title })], true);
  expect(world.state.tasks.get("T1")).toMatchObject({ title, status });
});

test("a task is done again once for each time that the user reopens it", () => {
  const world = new World([task("a", { reopened: "long ago" })]);
  const statusAfter = (reopened) => {
    world.iterate("a", "done");
    reread(world, [task("a")], false);
    reread(world, [task("a", { reopened })], true);
    return world.state.tasks.get("a").status;
  };
  const marks = ["long ago", "first", "first", undefined, "first", "second"];
  expect(marks.map(statusAfter)).toEqual(["done", "open", "done", "done", "done", "open"]);
});
