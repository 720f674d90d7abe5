import { describe, expect, test } from "vitest";
import { parseBacklog, withNote, withTasks } from "../../../src/backlog/files/index.js";
import { checklist, each, marked, tasksOf, textOf, warningsOf } from "./backlogs.js";

test.each([
  ["## Pay\n**Status**: WORD", "NOT STARTED", "DONE"],
  ["## Pay\n\n- **Status:** WORD (since May)", "In progress", "Done"],
  ["## Pay\n### Status\n\nWORD", "ready", "done"],
  ["## Pay\n**Size:** S | **Status:** WORD | **Owner:** Kim", "todo", "done"],
  ["## Pay — WORD\nStatus: WORD", "TODO", "DONE"],
  ["## Pay (WORD)", "in progress", "done"],
  ["## Pay WORD", "🚧", "✅"],
  ["- Pay [WORD]", "pending", "done"],
  ["- Pay [WORD] (commit abc1234)", "pending", "done"],
  ["1. Pay - **WORD**", "TODO", "DONE"],
  ["- WORD Pay", "⬜", "✅"],
  ["- WORD: Pay", "TODO", "DONE"],
  ["- Pay\n  - Status: WORD", "open", "done"],
  ["| Task | Status |\n|:--|--:|\n| Pay |  WORD  |", "🔴 TODO", "✅ DONE"],
  ["Task | Done\n--- | ---\nPay | WORD", "[ ]", "[x]"],
])("the status in %j is read, and written with no other change", (form, open, done) => {
  const saying = (word) => checklist(form.replaceAll("WORD", word));
  expect([each(saying(open)), each(saying(done))]).toEqual([{ pay: "open" }, { pay: "done" }]);
  expect(textOf(marked(saying(open), { pay: "done" }))).toBe(textOf(saying(done)));
  expect(warningsOf(saying(open))).toEqual([]);
});

describe("headings", () => {
  test("have ids, priorities, dependencies and Verify commands", () => {
    const backlog = checklist(
      "# Plan",
      "Status: draft",
      "## Priority 1 - JOB-01: Cart",
      "Status: done",
      "## Phase 2: Pay",
      "Status: todo",
      "Depends on: JOB-01",
      "### Checks",
      "Verify: `make pay`",
      "## Phase 3: Review",
      "Status: blocked",
      "Dependencies: Phase 2 complete",
    );
    expect(tasksOf(backlog)).toMatchObject([
      { id: "JOB-01", title: "Cart", status: "done", priority: 1 },
      { id: "2", title: "Pay", status: "open", dependsOn: ["JOB-01"], verify: ["make pay"] },
      { id: "3", title: "Review", status: "blocked", dependsOn: ["2"] },
    ]);
  });

  test("that group other tasks are no tasks, and a table that sums them up is none either", () => {
    const summary = ["| ID | Title | Status |", "|-|-|-|", "| T1 | Cart | todo |", "| T2 | Pay | todo |"];
    const backlog = checklist(...summary, "## Basics", "Status: active", "### T1 Cart [todo]", "### T2 Pay [done]");
    expect([each(backlog), warningsOf(backlog)]).toEqual([{ T1: "open", T2: "done" }, []]);
  });

  test("beside boxes are tasks where they hold none, and a new task is still a box", () => {
    const backlog = checklist("## Step 1: Cart", "Status: done", "- [x] Sum", "## Step 2: Pay", "Status: not started");
    expect(each(backlog)).toEqual({ sum: "done", 2: "open" });
    expect(parseBacklog(backlog).howToMark).toContain('box to [x] or its status to "done"');
    expect(textOf(withTasks(backlog, [{ title: "Tax", body: "" }]))).toContain("- [x] Sum\n- [ ] Tax\n## Step 2");
  });

  test("gain a task that looks like the last", () => {
    const first = ["### Phase 1: Cart", "- **Status:** Not started"];
    expect(textOf(withTasks(checklist(...first), [{ title: "Pay", body: "By card" }]))).toBe(
      textOf(checklist(...first, "", "### Phase 2: Pay", "- **Status:** Not started", "", "By card")),
    );
  });
});

describe("tables", () => {
  const head = ["| # | Task ID | Title | Priority | Status | Depends on | Notes |", "|-|-|-|-|-|-|-|"];
  const rows = [
    "| 1 | [B-001](b.md) | Cart | P1 | 🟢 DONE | — | |",
    "| 2 | **B-002** | Pay \\| refund | P2 | 🔴 TODO | 001 | Soon |",
  ];
  const backlog = checklist(...head, ...rows);

  test("give each column its meaning, and all of the row to the prompt", () => {
    expect(tasksOf(backlog)).toMatchObject([
      { id: "B-001", status: "done", priority: 1, dependsOn: [] },
      { id: "B-002", title: "Pay | refund", dependsOn: ["B-001"], body: expect.stringContaining("Notes: Soon") },
    ]);
  });

  test("take a status in their own words, a note and a new row", () => {
    const changed = withTasks(withNote(marked(backlog, { "B-002": "done" }), "B-002", "a|b"), [
      { title: "Mail", body: "One\nTwo" },
    ]);
    expect(textOf(changed).split("\n").slice(3, 5)).toEqual([
      "| 2 | **B-002** | Pay \\| refund | P2 | 🟢 DONE | 001 | Soon<br>a\\|b |",
      "| 3 | B-003 | Mail |  | ⬜ OPEN |  | One<br>Two |",
    ]);
  });
});

test.each([
  ["a document's own status", "# Shop\n\nStatus: Draft\n\n## Overview\n\nStatus: approved"],
  [
    "a legend",
    "- `[ ]` — pending\n- ✅ Done\n- ⬜ Not started\n\n| Status | Meaning |\n|-|-|\n| done | It is merged |",
  ],
  [
    "a table of responses or risks",
    "| Route | Status |\n|-|-|\n| / | 200 |\n\n| Risk | Status |\n|-|-|\n| Fire | open |",
  ],
  ["words that may be a status elsewhere", "## Phase 4: Testing\n## ✅ Criteria\n- Cart (new)\n- Uses cookies: no"],
  ["a fence", "```\n- Cart [done]\n```"],
])("%s holds no task", (_, text) => {
  expect(() => parseBacklog(checklist(text))).toThrow("no task was found");
});

describe("work that was not read is named by its lines", () => {
  test.each([
    ["rows beside boxes", "- [x] A\n\n| Task | Status |\n|-|-|\n| B | done |\n| C | todo |\n| D | blocked |", "6-7"],
    ["a list item with a status beside boxes", "- [x] A\n- B [pending]\n- C [done]", "2"],
    ["an unnumbered heading beside boxes", "- [x] A\n## Mail\nStatus: todo", "2"],
    ["a decision beside boxes", "## Step 1\n- [x] A\n## ADR-1: Use Redis\nStatus: proposed", "3"],
    ["a heading with no status between two tasks", "## A\nStatus: done\n## B\n## C\nStatus: done\n## Links", "3"],
    ["an open heading whose boxes are all ticked", "## Step 1: Cart\nStatus: in progress\n- [x] A", "1"],
    ["a step with no status and no box", "## Step 1: Cart\n- [x] A\n## Step 2: Pay\nText\n## Notes", "3"],
    ["plain items under To do", "- [x] A\n## To do\n- B\n\n- C\n## Notes\n- D", "3, 5"],
    ["a plain item among those with a status", "- A [done]\n- B", "2"],
    ["a heading behind colour codes", "## A\nStatus: done\n\x1b[1m## B\x1b[0m\nStatus: todo", "3"],
    ["a box with no bullet", "- [x] A\n\n[ ] B", "3"],
    ["a nested box with an unknown mark", "- [x] A\n  - [%] B", "2"],
    ["an unknown status in a row", "| Task | Status |\n|-|-|\n| A | done |\n| B | discussed |\n| C |", "4-5"],
    ["an unknown status under a heading", "## A\nStatus: done\n## B\nStatus: discussed", "3"],
  ])("%s", (_, text, lines) => {
    expect(warningsOf(checklist(text))).toEqual([
      expect.stringContaining(`PROGRESS.md:${lines}: this looks like work`),
    ]);
  });

  test("but not where it sums up open boxes, or is a task's own text", () => {
    const summary = ["| Phase | Status |", "|-|-|", "| Phase 1: Cart | In progress |"];
    expect(warningsOf(checklist(...summary, "## Phase 1: Cart (in progress)", "- [ ] A", "  - B [pending]"))).toEqual(
      [],
    );
  });
});
