import { describe, expect, test } from "vitest";
import { parseBacklog, withNote, withTasks } from "../../../src/backlog/files/index.js";
import { each, file, marked, prd, tasksOf, textOf, warningsOf } from "./backlogs.js";

const story = (id, more = {}) => ({ id, title: `Story ${id}`, passes: false, ...more });
const stories = (...userStories) => prd({ userStories });

describe("reading", () => {
  test.each([
    [{ passes: true }, "done"],
    [{ passes: "false" }, "open"],
    [{ passes: "cancelled" }, "done"],
    [{ passes: "blocked" }, "blocked"],
    [{ passes: null }, "open"],
    [{ status: "complete" }, "done"],
    [{ Status: "IN_PROGRESS" }, "open"],
    [{ status: "✅ Done (2026-01-29)" }, "done"],
    [{ status: "not done" }, "open"],
    [{ status: "deferred" }, "blocked"],
    [{ completed: 1 }, "done"],
    [{ status: "pending", completed: "2026-01-29" }, "open"],
    [{ passes: false, skip: true }, "done"],
    [{ passes: false, skip: false, blocked: true }, "blocked"],
    [{ passes: false, status: "done" }, "open"],
    [{ passes: false, status: "wont-fix" }, "done"],
    [{ passes: true, status: "pending" }, "done"],
    [{}, "open"],
  ])("%j is %s", (fields, status) => {
    expect(each(prd({ tasks: [{ id: 1, title: "A", ...fields }] }))).toEqual({ 1: status });
  });

  test.each([
    ["a bare list", [story("a"), story("b")]],
    ["a wrapper", { prd: { user_stories: [story("a"), story("b")] } }],
    [
      "phases, one empty",
      { phases: [{ stories: [story("a")] }, { id: "x", status: "todo", stories: [] }, { tasks: [story("b")] }] },
    ],
    ["epics with a status", { epics: [{ id: "e", status: "open", stories: [story("a"), story("b")] }] }],
    ["phases that are tasks", { phases: [story("a", { tasks: ["Step"] }), story("b")] }],
    ["a tag", { master: { tasks: [story("a", { subtasks: [story(1)] }), story("b")], metadata: {} } }],
    ["a map by id", { tasks: { a: { title: "A", status: "todo" }, b: { title: "B" } } }],
    ["a map at the top", { version: 2, 0: story("a"), 1: story("b") }],
    [
      "a map with a name of its own",
      { work: { a: { title: "A", status: "todo" }, b: { title: "B", status: "todo" } } },
    ],
    ["a list with a name of its own", { work: [story("a"), story("b")] }],
    [
      "stories beside other lists",
      { features: [{ name: "F" }], goals: [{ name: "G", status: "odd" }], stories: [story("a"), story("b")] },
    ],
    [
      "stories with tasks and criteria",
      { stories: [story("a", { tasks: [story(1)] }), story("b", { criteria: [story(2)] })] },
    ],
  ])("finds the tasks in %s", (_, content) => {
    expect(each(prd(content))).toEqual({ a: "open", b: "open" });
  });

  test("unfinished work in another list is named by its line", () => {
    const bugs = [
      { title: "Old", status: "closed" },
      { title: "New", status: "open" },
    ];
    expect(warningsOf(prd({ bugs, tasks: [story("a", { steps: bugs })] }))).toEqual([
      expect.stringContaining("prd.json:7: this looks like work"),
    ]);
  });

  test.each([
    ["a board's other column", { todo: [{ title: "A" }], in_progress: [{ title: "B" }], done: [{ title: "C" }] }, 8],
    [
      "a keyed entry with no status",
      { a: { title: "A", done: true }, b: { title: "B", done: true }, c: { title: "C" } },
      10,
    ],
  ])("%s is named by its line", (_, content, line) => {
    expect(warningsOf(prd(content))).toEqual([expect.stringContaining(`prd.json:${line}: this looks like work`)]);
  });

  test.each([
    ["completed successfully", "done", false],
    ["Fixed upstream", "done", false],
    ["Closed - not planned", "done", false],
    ["Done, nothing remaining", "done", false],
    ["pending implementation", "open", false],
    ["blocked externally", "blocked", false],
    ["Review complete", "open", true],
    ["No action required", "open", true],
  ])("the status %j is %s", (words, status, human) => {
    expect(tasksOf(prd([{ title: "A", status: words }]))).toMatchObject([{ status, human }]);
  });

  test("a task without an id is named after its description", () => {
    expect(each(prd([{ category: "ui", description: "New chat opens", passes: false }]))).toEqual({
      "new-chat-opens": "open",
    });
  });

  test("phases may each count ids and priorities from 1", () => {
    const phase = (id) => ({ id, tasks: [story(1, { priority: 1 }), story(2, { priority: 2, dependsOn: [1] })] });
    expect(
      tasksOf(prd({ phases: [phase("A"), phase("B")] })).map(({ id, priority, dependsOn }) => [
        id,
        priority,
        dependsOn,
      ]),
    ).toEqual([
      ["A/1", 1, []],
      ["A/2", 2, ["A/1"]],
      ["B/1", 3, []],
      ["B/2", 4, ["B/1"]],
    ]);
  });

  test("a task without a priority comes before a low one", () => {
    const backlog = stories(story("a", { priority: "Low" }), story("b"), story("c", { priority: "critical" }));
    expect(each(backlog, "priority")).toEqual({ a: 3, b: 2, c: 0 });
  });

  test("a dependency names an id, a title or a subtask; packages and prose are none", () => {
    const backlog = stories(
      story(1),
      story(2, { depends_on: "1" }),
      story(3, { dependencies: ["1.2", "Story 2", "react", "base64", "The API must exist"] }),
    );
    expect(each(backlog, "dependsOn")).toEqual({ 1: [], 2: ["1"], 3: ["1", "2"] });
  });

  test("the body has every field, and the context what stands beside the tasks", () => {
    const task = story("a", { acceptanceCriteria: ["Shows a total"], hint: { file: "cart.ts" }, labels: ["HITL"] });
    const { tasks, context, howToMark } = parseBacklog(
      prd({ project: "Shop", phases: [{ name: "Basics", stories: [task] }] }),
    );
    expect(tasks[0].body).toMatch(/Basics.*- Shows a total.*file: cart.ts/s);
    expect(tasks[0].human).toBe(true);
    expect(context).toBe("project: Shop");
    expect(howToMark).toContain('"passes" to true');
    expect(parseBacklog(prd({ summary: "x".repeat(50_000), tasks: [task] })).context.length).toBeLessThan(8100);
  });

  test.each([
    [{ verifyCommand: "mytool check" }, ["mytool check"]],
    [
      { verify: ["npm test", "Open the page", "make sure that it loads", "go to /login", "npm test passes"] },
      ["npm test"],
    ],
    [{ acceptanceCriteria: [{ testCommand: "test -f a.ts" }, "npm test"] }, ["test -f a.ts"]],
    [{ verification: { commands: ["cargo test"], notes: "make x" } }, ["cargo test"]],
    [{ testCommand: "manual" }, []],
    [{ verify: "curl -f localhost:3000/cart" }, []],
    [{ testCommand: "npm run dev" }, []],
    [{ testCommand: "cd /Users/someone/shop && npm test" }, []],
  ])("%j gives the Verify commands %j", (fields, verify) => {
    expect(each(stories(story("a", fields)), "verify")).toEqual({ a: verify });
  });
});

test.each([
  [stories(story("a", { passes: "perhaps" })), 'prd.json:6: the status "perhaps"'],
  [stories(story("a"), story("a")), 'prd.json:8: duplicate id "a": the task on line 3'],
  [stories(story("a", { dependsOn: ["b"] }), story("b", { dependsOn: ["a"] })), /prd.json:3: .*cycle: a → b → a/],
  [stories(story("a", { dependsOn: ["a"] })), "cycle: a → a"],
  [stories(story("US-1", { dependencies: ["US-9"] })), 'prd.json:8: task "US-1" depends on "US-9"'],
  [stories(story("a"), "Loose text"), "prd.json:8: this task has no title"],
  [prd({ project: { name: "Shop", status: "active" }, tasks: [] }), "no task was found"],
  [stories(), "no task was found"],
  [prd({ name: "shop", scripts: { test: "vitest" } }), "no task was found"],
  [file("prd.json", " \n"), "the file is empty"],
  [
    file("prd.json", '{\n"tasks": [\n{"title": "A"}\n{"title": "B"}]}'),
    "prd.json:4: this is not valid JSON: comma expected",
  ],
  [file("prd.json", '{"tasks": [\n<<<<<<< HEAD\n]}'), "prd.json:2: this is not valid JSON: a merge conflict"],
  [file("prd.json", "[".repeat(100_000)), "nested more than 64 deep"],
])("refusal %# names its cause", (backlog, message) => {
  expect(() => parseBacklog(backlog)).toThrow(message);
});

describe("writing", () => {
  test("a status changes its value alone, among comments and a trailing comma", () => {
    const text = '// plan\r\n{"tasks": [\r\n\t{"id": 1.10, "title": "A", "passes" : false, /* soon */},\r\n]}';
    expect(textOf(marked(file("prd.json", text), { "1.10": "done", other: "done" }))).toBe(
      text.replace("false", "true"),
    );
  });

  test.each([
    [{ passes: "false" }, "done", { passes: "true" }],
    [{ done: 0 }, "done", { done: 1 }],
    [{ status: "Todo" }, "done", { status: "Completed" }],
    [{ status: "Todo" }, "blocked", { status: "Blocked" }],
    [{ status: "cancelled" }, "done", { status: "cancelled" }],
    [{ status: "in_progress", passes: false }, "done", { status: "Completed", passes: true }],
    [{ passes: true }, "blocked", { passes: false }],
    [{ passes: false, skip: true }, "open", { passes: false, skip: false }],
    [{}, "done", { status: "Completed" }],
  ])("%j marked %s becomes %j", (before, status, after) => {
    const withFields = (fields) =>
      prd({
        tasks: [
          { id: 1, title: "A", status: "Completed" },
          { id: 2, title: "B", ...fields },
        ],
      });
    expect(textOf(marked(withFields(before), { 2: status }))).toBe(textOf(withFields(after)));
  });

  test("a new task has the keys, the layout and the next id of the others", () => {
    const first = story("US-009", { priority: 4, dependsOn: [] });
    const added = { id: "US-010", title: "Log in", description: "By mail", priority: 5, dependsOn: [], passes: false };
    expect(textOf(withTasks(stories(first), [{ title: "Log in", body: "By mail" }]))).toBe(
      textOf(stories(first, added)),
    );
  });

  test("a new task in a map continues both its keys and its ids", () => {
    const added = { id: "M-2", title: "Pay", description: "", passes: false };
    expect(withTasks(prd({ 0: story("M-1") }), [{ title: "Pay", body: "" }])).toEqual(
      prd({ 0: story("M-1"), 1: added }),
    );
  });

  test("a note is added to the task's notes", () => {
    const noted = withNote(withNote(stories(story("a")), "a", "One"), "a", 'A "second"');
    expect(textOf(noted)).toBe(textOf(stories(story("a", { notes: 'One\nA "second"' }))));
  });
});
