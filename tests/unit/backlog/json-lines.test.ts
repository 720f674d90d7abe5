import { describe, expect, test } from "vitest";
import { parseBacklog, withTasks } from "../../../src/backlog/files/index.js";
import { each, file, marked, textOf } from "./backlogs.js";

const lines = (path: string, ...records: object[]) =>
  file(path, records.map((one) => `${JSON.stringify(one)}\n`).join(""));
const recordsOf = (backlog) =>
  textOf(backlog)
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));

test.each(["tasks.jsonl", "tasks.ndjson", "tasks.json"])("%s takes a status with no other change", (path) => {
  const text = '{"id": 1, "title": "Cart", "done": true}\r\n\r\n{ "id":2,"title":"Pay","done":false }';
  expect(each(file(path, text))).toEqual({ 1: "done", 2: "open" });
  expect(textOf(marked(file(path, text), { 2: "done" }))).toBe(text.replace("false", "true"));
});

test("a broken line is named", () => {
  expect(() => parseBacklog(file("a.jsonl", '{"title":"A"}\n\n{"title":"B"'))).toThrow(
    "a.jsonl:3: this is not valid JSON",
  );
});

describe("Beads", () => {
  const issue = (id, more = {}) => ({ id, title: `Issue ${id}`, status: "open", issue_type: "task", ...more });
  const links = (...pairs) => ({ dependencies: pairs.map(([type, depends_on_id]) => ({ depends_on_id, type })) });
  const beads = (...records) => lines("export.jsonl", ...records);

  test("an issue waits for its blockers, its parent's blockers and its children, and for no other link", () => {
    const backlog = beads(
      issue("k-a"),
      issue("k-epic", links(["blocks", "k-a"], ["blocks", "k-child"])),
      issue("k-child", links(["parent-child", "k-epic"])),
      issue("k-b", links(["related", "k-a"], ["discovered-from", "k-child"], ["blocks", "external:other"])),
    );
    expect(each(backlog, "dependsOn")).toEqual({
      "k-a": [],
      "k-epic": ["k-a", "k-child"],
      "k-child": ["k-a"],
      "k-b": [],
    });
  });

  test("memories, messages and deleted issues are no tasks, and a pinned one is a human's", () => {
    const others = [
      { _type: "memory", key: "tabs" },
      issue("k-m", { issue_type: "message" }),
      issue("k-x", { status: "tombstone" }),
    ];
    const backlog = beads(issue("k-a", { _type: "issue" }), issue("k-p", { status: "pinned" }), ...others);
    expect(each(backlog, "human")).toEqual({ "k-a": false, "k-p": true });
  });

  test("gets only what it can import", () => {
    const backlog = beads(
      issue("k-a"),
      issue("k-b", { status: "closed", closed_at: "2026-01-29T10:00:00Z", priority: 4 }),
    );
    const changed = withTasks(marked(backlog, { "k-a": "done", "k-b": "open" }), [{ title: "Mail", body: "Once" }]);
    expect(recordsOf(changed)).toEqual([
      issue("k-a", { status: "closed" }),
      issue("k-b", { closed_at: null, priority: 4 }),
      issue(expect.stringMatching(/^k-[0-9a-f]{6}$/), { title: "Mail", description: "Once", priority: 2 }),
    ]);
  });
});

test("ralph-orchestrator gets only the statuses and fields that it reads", () => {
  const task = (id, more = {}) => ({
    id,
    title: "A",
    status: "open",
    priority: 3,
    blocked_by: [],
    created: "2026-01-29",
    ...more,
  });
  const backlog = lines("tasks.jsonl", task("task-17-aa"), task("task-18-bb", { blocked_by: ["task-17-aa"] }));
  const changed = withTasks(marked(backlog, { "task-17-aa": "done", "task-18-bb": "blocked" }), [
    { title: "A", body: "B" },
  ]);
  expect(recordsOf(changed)).toEqual([
    task("task-17-aa", { status: "closed" }),
    task("task-18-bb", { status: "failed", blocked_by: ["task-17-aa"] }),
    task(expect.stringMatching(/^task-18-\w+$/), { description: "B" }),
  ]);
  expect(Object.values(each(changed))).toEqual(["done", "blocked", "open"]);
  expect(each(backlog, "dependsOn")["task-18-bb"]).toEqual(["task-17-aa"]);
});

test("Beads' issues keep their links when they are saved as one list", () => {
  const issue = (id, more = {}) => ({ id, title: id, status: "open", issue_type: "task", ...more });
  const issues = [issue("bd-a"), issue("bd-b", { dependencies: [{ depends_on_id: "bd-a", type: "blocks" }] })];
  expect(each(file("issues.json", JSON.stringify(issues)), "dependsOn")).toEqual({ "bd-a": [], "bd-b": ["bd-a"] });
});
