import { fromMarkdown } from "mdast-util-from-markdown";
import { gfmFromMarkdown } from "mdast-util-gfm";
import { gfm } from "micromark-extension-gfm";
import { describe, expect, test } from "vitest";
import { parseBacklog, withNote, withTasks } from "../../../src/backlog/files/index.js";
import { checklist, each, file, marked, tasksOf, textOf, warningsOf } from "./backlogs.js";

describe("reading", () => {
  test.each([
    ["T1 Add a cart", "T1", "Add a cart"],
    ["**US-001:** Add a cart", "US-001", "Add a cart"],
    ["**T1: Add a cart**", "T1", "**Add a cart**"],
    ["[T1] - Add a cart", "T1", "Add a cart"],
    ["Task 3. Add a cart", "3", "Add a cart"],
    ["1.2 --force skips the question", "1.2", "--force skips the question"],
    ["T1", "T1", "T1"],
  ])("the title of %j does not repeat its id", (text, id, title) => {
    expect(each(checklist(`- [ ] ${text}`), "title")).toEqual({ [id]: title });
  });

  test.each([
    ...["- [ ]", "* []", "1. [~]", "2) [/]", "+ [>]", "-\t[TODO]", "> - [ ]", "### [ ]", "[ ]", "- [\u00a0]"].map(
      (box) => [box, "open"],
    ),
    ...["- [x]", "- [X]", "- [-]", "- [ x]", "- [✔️]", "- [DONE]", "-[x]"].map((box) => [box, "done"]),
    ...["- [!]", "- [?]", "- [BLOCKED]", "- [blocked: no key]", "- [ ] [BLOCKED]"].map((box) => [box, "blocked"]),
  ])("%j is %s", (box, status) => {
    expect(each(checklist(`${box} Add a cart`))).toEqual({ "add-a-cart": status });
  });

  test.each([
    ["a date, a link, a tag and a footnote", "- [2026-01-29] note\n- [link](x)\n- [x](y)\n- [api] note\n- [1] source"],
    ["a fence", "````md\n```\n- [ ] Example\n```\n````"],
    ["a comment", "<!--\n- [ ] Example\n-->"],
    ["a legend", "## Status key\n\n- [ ] Not started\n- [x] Completed and tested\n- [R] Research"],
    ["a legend without a heading", "- [ ] To do\n- [~] In progress\n- [x] Done"],
    ["a legend in backticks", "- `[ ]` is open, `[x]` is done"],
    ["an empty box", "- [ ]"],
    ["the line of a user's own prompt", "RALPH_DONE"],
  ])("%s holds no task", (_, text) => {
    expect(each(checklist(text, "", "- [ ] Real"))).toEqual({ real: "open" });
  });

  test("tasks that only sound like a legend are tasks", () => {
    expect(
      tasksOf(checklist("- [x] Testing", "- [ ] Review", "## Legend", "- [x] Draw it", "- [ ] Colour it")),
    ).toHaveLength(4);
  });

  test("finds the same boxes as a Markdown parser", () => {
    const blocks = [
      "- [ ] One `<!--` and\nwrapped\n  - [x] Two\n\n    ```\n    - [ ] No\n    ```\n\t- [ ] Three",
      "~~~\n```\n- [x] No\n~~~",
      "1. [x] Four\n   ```sh\n   never closed\n\n- [ ] Five <!-- aside -->",
      "<!-- a\n\n- [ ] No -->",
      "> - [ ] Six\n> ```\n> - [ ] No\n> ```",
      "```inline``` text\n\n* [X] Seven <!-- never closed\n* [ ] Eight",
    ];
    const boxes = (node) => [
      ...(typeof node.checked === "boolean" ? [node.checked] : []),
      ...(node.children ?? []).flatMap(boxes),
    ];
    const text = blocks.join("\n\n");
    const expected = boxes(fromMarkdown(text, { extensions: [gfm()], mdastExtensions: [gfmFromMarkdown()] }));
    expect(expected).toHaveLength(8);
    expect(tasksOf(checklist(text)).map(({ status }) => status === "done")).toEqual(expected);
  });

  test("ids are those in the file where unique, else from the title, wherever the lines stand", () => {
    const lines = [
      "T013 Sign",
      "**US-001:** Log in",
      "1.2 Build",
      "Task 14C — Ship",
      "T1 Same",
      "T1 Twice",
      "5 vérbes",
      "添加 购物车",
    ];
    const ids = ["T013", "US-001", "1.2", "14C", "t1-same", "t1-twice", "5-verbes", "添加-购物车"];
    const idsOf = (titles) => tasksOf(checklist(...titles.map((title) => `- [ ] ${title}`))).map(({ id }) => id);
    expect(idsOf(lines)).toEqual(ids);
    expect(idsOf(lines.toReversed())).toEqual(ids.toReversed());
  });

  test("tasks of one title are told apart by their section", () => {
    expect(each(checklist("## API", "- [x] Test", "## UI", "- [ ] Test"))).toEqual({
      "api/test": "done",
      "ui/test": "open",
    });
  });

  test("a parent waits for its nested items, and an item for those it names", () => {
    const backlog = checklist(
      "- [ ] T1 Cart",
      "\t- [ ] T2 Total (depends on T1)",
      "- [ ] T3 Pay blocked-by:T1,T0",
      "- [ ] T4 Mail",
      "  - **Depends on:** T2, T3",
    );
    expect(each(backlog, "dependsOn")).toEqual({ T1: ["T2"], T2: [], T3: ["T1"], T4: ["T2", "T3"] });
  });

  test("priority and human come from tags and headings", () => {
    const backlog = checklist(
      "## Low Priority",
      "- [ ] T1 a",
      "- [ ] T2 b #priority:high",
      "## Later (human)",
      "- [ ] T3 c",
      "## Rest",
      "- [ ] T4 [HITL] d",
    );
    expect(each(backlog, "priority")).toEqual({ T1: 3, T2: 1, T3: 2, T4: 2 });
    expect(each(backlog, "human")).toEqual({ T1: false, T2: false, T3: true, T4: true });
  });

  test("the body has the phase, the parent and the nested text, and the context the rest", () => {
    const { tasks, context } = parseBacklog(
      checklist(
        "# Plan",
        "Use tabs.",
        "## Phase 1",
        "Mind the VAT.",
        "- [ ] Cart",
        "  - [ ] Total",
        "    - in cents",
        "- [ ] Other",
      ),
    );
    expect(tasks[1].body).toBe("Section: Plan > Phase 1\n\nMind the VAT.\n\nPart of: Cart\n\nTotal\n    - in cents");
    expect(context).toBe("# Plan\nUse tabs.");
  });

  test.each([
    ["- **Verify:** `npm test` passes", ["npm test"]],
    ["Verify: make check", ["make check"]],
    ["Verify:\n  - `npm test`\n  - the page loads", ["npm test"]],
    ["Verify:\n  ```sh\n  # both\n  cd web\n  npm test\n  ```", ["cd web && npm test"]],
    ["Verify: `grep -r TODO src` finds nothing", []],
    ["Verify: `cart.test.ts`", []],
    ["Verify: `curl <url>`", []],
    ["Verify: make sure it works", []],
    ["Verify: `docker build -t shop .`", []],
    ["Verify: `make image && kubectl apply -f deploy/`", []],
    ["Verify: `grep -q docker README.md`", ["grep -q docker README.md"]],
  ])("%j gives the Verify commands %j", (text, verify) => {
    expect(each(checklist("- [ ] A", `  ${text}`, "- [ ] B"), "verify")).toEqual({ a: verify, b: [] });
  });
});

test.each([
  [checklist("# Tasks", "- Add a cart", "RALPH_DONE"), "PROGRESS.md: no task was found"],
  [checklist("- [x] A", "- [%] B"), 'PROGRESS.md:2: the box "[%]"'],
  [checklist("- [x] A", "```", "- [ ] B"), "PROGRESS.md:2: this code fence is never closed"],
  [checklist("- [x] A", "<!--", "- [ ] B"), "PROGRESS.md:2: this comment is never closed"],
  [checklist("- [ ] T1 depends on T2", "- [ ] T2 depends on T1"), "cycle: T1 → T2 → T1"],
  [
    checklist(...Array.from({ length: 70 }, (_, depth) => `${"  ".repeat(depth)}- [ ] A`)),
    "PROGRESS.md:65: the list is nested",
  ],
])("refusal %# names its cause", (backlog, message) => {
  expect(() => parseBacklog(backlog)).toThrow(message);
});

describe("the box [-]", () => {
  test.each([
    ["Kiro's requirements", checklist("- [-] A", "  - _Requirements: 2.1_"), "open"],
    ["Kiro's folder", file(".kiro/specs/cart/tasks.md", "- [-] A"), "open"],
    ["a legend", checklist("`[ ]` to do, `[-]` in progress, `[x]` done", "", "- [-] A"), "open"],
    ["a legend that overrules Kiro", checklist("[-] means dropped", "", "- [-] A", "  - _Requirements: 2.1_"), "done"],
    ["a title that is struck through", checklist("- [-] ~~A~~"), "done"],
  ])("is explained by %s", (_, backlog, status) => {
    expect([each(backlog), warningsOf(backlog)]).toEqual([{ a: status }, []]);
  });

  test("is dropped, with a warning, where nothing explains it", () => {
    const backlog = checklist("- [ ] A", "- [-] B");
    expect(each(backlog)).toEqual({ a: "open", b: "done" });
    expect(warningsOf(backlog)).toEqual([expect.stringContaining("PROGRESS.md:2: the box [-] is read as dropped")]);
  });
});

test("an optional task keeps its id and its star, comes last, and holds up no parent", () => {
  const backlog = checklist("- [ ] T1 Cart", "  - [ ]* 1.2 Fuzz the total", "  - [ ] 1.3 Sum");
  expect(tasksOf(backlog)).toMatchObject([
    { dependsOn: ["1.3"], priority: 2 },
    { id: "1.2", title: "Fuzz the total", optional: true, priority: 4 },
    { priority: 2 },
  ]);
  expect(textOf(marked(backlog, { "1.2": "done" }))).toContain("- [x]* 1.2 Fuzz");
});

describe("writing", () => {
  test("statuses are written in the file's own marks", () => {
    const before = checklist("* [X] A", "* [!] B", "* [~] C", "* [ ] D", "* [-] E", "* [ ] [BLOCKED] F");
    const after = checklist("* [ ] A", "* [!] B", "* [X] C", "* [!] D", "* [-] E", "* [ ] F");
    expect(marked(before, { a: "open", c: "done", d: "blocked", e: "done", f: "open" })).toEqual(after);
  });

  test("a new task follows the last one that is not filed as finished", () => {
    const around = (...added) =>
      checklist("## Next", "1. [ ] T08 A", "   - detail", ...added, "", "## Completed", "- [x] T09 B");
    expect(textOf(withTasks(around(), [{ title: "C", body: "Why" }]))).toBe(textOf(around("2. [ ] T10 C", "   Why")));
  });

  test("a note goes below its task, before the nested ones", () => {
    expect(textOf(withNote(checklist("- [ ] A", "  - [ ] B"), "a", "Mind the VAT"))).toBe(
      "- [ ] A\n  Mind the VAT\n  - [ ] B\n",
    );
  });
});
