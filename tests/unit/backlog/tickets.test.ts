import { describe, expect, test } from "vitest";
import { isTicketFile, parseBacklog, withNote, withTasks } from "../../../src/backlog/files/index.js";
import { isSameTitle } from "../../../src/run/backlog/titles.js";
import { each, file, filesOf, marked, tasksOf, tickets, warningsOf } from "./backlogs.js";

const FORMS = [
  "---\ntitle: Fix: it\nstatus: WORD # for now\n---\n",
  '---\r\nStatus: "WORD"\r\n---\r\n',
  "# A\n\nStatus: WORD\n",
  "# A\n\n- **Status:** WORD (since May)\n",
  "# A\n\n**Status**: `WORD`\n",
  "# A\n\n## Status\n\nWORD\n",
  "# A\n\n| Field | Value |\n| --- | --- |\n| Status | WORD |\n",
];

test.each(FORMS)("the status in %j is read, and written with no other change", (form) => {
  const saying = (word) => tickets({ "01-a.md": form.replace("WORD", word) });
  expect(each(saying("ready-for-agent"))).toEqual({ "01": "open" });
  expect(each(saying("done"))).toEqual({ "01": "done" });
  expect(filesOf(marked(saying("in progress"), { "01": "done" }))).toEqual(filesOf(saying("done")));
});

describe("reading", () => {
  test("the folder wins over what a ticket says", () => {
    const backlog = tickets({
      "done/1.md": "Status: ready",
      "todo/2.md": "Status: done",
      "Blocked/3.md": "",
      "testing/4.md": "Status: done",
    });
    expect(each(backlog)).toEqual({ 1: "done", 2: "open", 3: "blocked", 4: "done" });
  });

  test.each([
    "Status: ready-for-human",
    "**Type:** HITL",
    "## Type\n\nHITL",
    "---\nlabels: [bug, hitl]\n---",
    "# Keys (HITL)",
  ])("%j is a human's", (text) => {
    expect(tasksOf(tickets({ "1.md": text, "2.md": "Type: AFK" }))).toMatchObject([
      { status: "open", human: true },
      { human: false },
    ]);
  });

  test("tickets come in the order of their numbers, with ids that are unique", () => {
    const backlog = tickets({
      "10-c.md": "x",
      "9-b.md": "---\nid: TK-9\n---",
      "cart/1-a.md": "x",
      "pay/1-b.md": "x",
      "Fix it.md": "x",
    });
    expect(tasksOf(backlog).map(({ id }) => id)).toEqual(["1-a", "1-b", "TK-9", "10", "fix-it"]);
  });

  test.each([
    ["**Blocked by:** 01, 02", ["01", "02"]],
    ["Blocked by: 01 — Phase 2 of it; #2 (soon)", ["01", "02"]],
    ["## Blocked by\n\n- Blocked by `issues/02-b.md`", ["02"]],
    ["## Blocked by\n\nNone - 01 would help", []],
    ["---\ndependencies:\n  - 01\n---", ["01"]],
    ["Depends on: The cart", ["01"]],
    ["Blocked by: 03", []],
  ])("%j depends on %j", (text, dependsOn) => {
    expect(each(tickets({ "01-a.md": "# The cart", "02-b.md": "x", "04-d.md": text }), "dependsOn")["04"]).toEqual(
      dependsOn,
    );
  });

  test("a ticket gives its title, priority, Verify command and whole text", () => {
    const text =
      "---\npriority: high\nassignee: [@someone]\n---\n# Add a cart\n\n- [ ] Totals\n\n## Verify\n\n```bash\nnpm test\n```";
    expect(tasksOf(tickets({ "1.md": text }))).toMatchObject([
      { title: "Add a cart", priority: 1, verify: ["npm test"], body: `File: tickets/1.md\n\n${text}` },
    ]);
  });

  test.each([
    ["03-a.md", "# 03 — Pay", "Pay"],
    ["03-a.md", "# Ticket 3: Pay", "Pay"],
    ["03-a.md", "# #3 Pay", "Pay"],
    ["TK-003.md", "# TK-003 Pay", "Pay"],
    ["a.md", "---\nid: TK-3\ntitle: '[TK-3] Pay'\n---", "Pay"],
    ["03-a.md", "# 3 ways to pay", "3 ways to pay"],
    ["03-a.md", "# 404: Show a page", "404: Show a page"],
  ])("the title of %s, %j, does not repeat its id", (name, text, title) => {
    const [task] = tasksOf(tickets({ [name]: text }));
    expect(task.title).toBe(title);
    // A sandbox that stored the whole heading must still know the task.
    expect(isSameTitle(task.id, /^# (.*)|'(.*)'/.exec(text).slice(1).join(""), title)).toBe(true);
  });

  test("a status in another language is read and written, or else named in a warning", () => {
    const backlog = tickets({
      "1.md": "**Estado:** hecho",
      "2.md": "**Estado:** pendiente",
      "3.md": "# C\nÉtat : flou",
    });
    expect(each(backlog)).toEqual({ 1: "done", 2: "open", 3: "open" });
    expect(each(backlog, "human")).toEqual({ 1: false, 2: false, 3: true });
    expect(warningsOf(backlog)).toEqual([expect.stringContaining('tickets/3.md:2: the status "flou" is not clear')]);
    expect(filesOf(marked(backlog, { 2: "done" }))["2.md"]).toBe("**Estado:** hecho");
  });

  test("a file that is unlike the tickets around it is named in a warning", () => {
    const report = { "tests/timings.md": "# Timings" };
    expect(warningsOf(tickets({ "1.md": "Status: done", ...report }))).toEqual([
      expect.stringContaining("tickets/tests/timings.md: this has no status and no number"),
    ]);
    expect(warningsOf(tickets({ "cart.md": "# Cart", ...report }))).toEqual([]);
  });

  test("a README, a template and a picture are no tickets", () => {
    const names = [
      "t/README.md",
      "t/_template.md",
      "t/TEMPLATE.md",
      "t/a.png",
      "t/01-email-template.md",
      "t/done/B.MD",
    ];
    expect(names.filter(isTicketFile)).toEqual(names.slice(-2));
  });
});

test.each([
  [{}, "tickets: no task was found"],
  [{ "1.md": "\n" }, "tickets/1.md: the ticket is empty"],
  [{ "1.md": "# A\nStatus: perhaps" }, 'tickets/1.md:2: the status "perhaps"'],
  [{ "a.md": "---\nid: x\n---", "b.md": "---\nid: x\n---" }, 'tickets/b.md:2: duplicate id "x": tickets/a.md:2'],
  [{ "1.md": "x", "done/1.md": "x" }, "is also at tickets/1.md"],
  [{ "1.md": "Blocked by: 7" }, 'tickets/1.md:1: task "1" depends on "7"'],
  [{ "1.md": "Blocked by: 2", "2.md": "Blocked by: 1" }, "cycle: 1 → 2 → 1"],
  [{ "1.md": "---\nlabels: [a\n---" }, "tickets/1.md:2: the front matter"],
])("%j is refused", (files, message) => {
  expect(() => parseBacklog(tickets(files))).toThrow(message);
});

describe("writing", () => {
  test("a ticket whose status is its folder moves, and can come back", () => {
    const before = tickets({ "todo/1.md": "# A", "closed/2.md": "# B" });
    const after = marked(before, { 1: "done", 2: "blocked" });
    expect(filesOf(after)).toEqual({ "closed/1.md": "# A", "blocked/2.md": "# B" });
    expect(filesOf(marked(tickets({ "1.md": "# A", "done/2.md": "# B" }), { 1: "done", 2: "open" }))).toEqual({
      "done/1.md": "# A",
      "2.md": "# B",
    });
  });

  test("a ticket without a status gets one", () => {
    const after = marked(tickets({ "1.md": "# A\nText", "2.md": "---\ntitle: B\n---\n" }), { 1: "done", 2: "blocked" });
    expect(filesOf(after)).toEqual({
      "1.md": "# A\n\nStatus: done\nText",
      "2.md": "---\ntitle: B\nstatus: blocked\n---\n",
    });
  });

  test("a new ticket is numbered and laid out like the others", () => {
    const backlog = withTasks(tickets({ "task-009 - a.md": "---\nid: task-009\nstatus: To Do\n---\n" }), [
      { title: "Log in", body: "Why" },
    ]);
    expect(filesOf(backlog)["task-010 - log-in.md"]).toBe(
      '---\nid: task-010\ntitle: "Log in"\nstatus: To Do\n---\n\nWhy\n',
    );
  });
});

test("goal.md is one task, and nothing is written to it", () => {
  const text = "# Goal\n\nMake checkout fast\n\n- [x] Under a second\n\nVerify: `npm run bench`";
  const goal = file("docs/GOAL.md", text);
  expect(parseBacklog(goal)).toMatchObject({
    kind: "goal",
    tasks: [{ id: "goal", title: "Make checkout fast", status: "open", body: text, verify: ["npm run bench"] }],
  });
  expect(withNote(marked(goal, { goal: "done" }), "goal", "Note")).toEqual(goal);
  expect(() => withTasks(goal, [{ title: "More", body: "" }])).toThrow("a goal is one task");
});
