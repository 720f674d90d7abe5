import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { stringify } from "yaml";
import { withNote, withTasks } from "../../../src/backlog/files/index.js";
import { UsageError } from "../../../src/base/errors.js";
import { checklist, file, marked, prd, tasksOf, tickets } from "./backlogs.js";

fc.configureGlobal({ seed: 20260129, numRuns: 400 });

const PIECES = [
  ...[
    "\n",
    "\n",
    "\n  ",
    "\r\n",
    "\t",
    " ",
    "- [ ] ",
    "- [x] ",
    "[BLOCKED] ",
    "# ",
    "```",
    "~~~",
    "`",
    "<!--",
    "-->",
    "---",
    "> ",
    "|",
  ],
  ...[
    "Status: done",
    "status",
    ": ",
    "Verify: `make`",
    "Blocked by: 1",
    "depends on T1",
    "#hitl",
    "(HITL)",
    "priority:high",
    "T1 ",
  ],
  ...["cart", "Done", "é", "😀", '"', "\\", "{", "}", "[", "]", "(", ")", ",", "**", "=", "../", "\u2028", "\u001b"],
  ...[
    " [done]",
    "✅ ",
    " — blocked",
    "<br>",
    "Phase 2: ",
    "Notes",
    "Model: opus",
    "&a ",
    "*a",
    "'",
    "no",
    "retrospective",
  ],
];
const awkward = fc.array(fc.constantFrom(...PIECES), { maxLength: 14 }).map((pieces) => pieces.join(""));
const some = (entry) => fc.array(entry, { minLength: 1, maxLength: 6 });
const oneOf = fc.constantFrom;
const title = oneOf("Cart", "Pay", "T1 Mail", "T2 Ship", "Été");

const word = oneOf("todo", "Done", "blocked", "cancelled");
const records = fc
  .tuple(
    some(
      fc.record(
        { title, status: word, notes: oneOf("Soon", "One\nTwo\n", ["One"], null) },
        { requiredKeys: ["title", "status"] },
      ),
    ),
    fc.boolean(),
  )
  .map(([tasks, numbered]) => tasks.map((task, id) => (numbered ? { id: `A-${id}`, ...task } : task)));
const jsonLines = (path, tasks) => file(path, tasks.map((task) => `${JSON.stringify(task)}\n`).join(""));
const keyed = (tasks) => Object.fromEntries(tasks.map((task, index) => [index + 1, task]));
const toolRecords = (statuses, more) =>
  some(fc.record({ title, status: oneOf(...statuses) })).map((tasks) =>
    tasks.map((task, id) => ({ id: `a-${id}f`, ...task, ...more })),
  );
const section = oneOf("", "", "\n# Done\n\n");

const KINDS = {
  YAML: fc
    .tuple(
      records,
      fc.boolean(),
      oneOf(
        {},
        { indentSeq: false },
        { indent: 4 },
        { collectionStyle: "flow" },
        { defaultStringType: "QUOTE_SINGLE" },
      ),
    )
    .map(([tasks, isKeyed, layout]) =>
      file(
        "tasks.yaml",
        stringify({ tasks: isKeyed ? keyed(tasks) : tasks, owner: "me" }, { ...layout, aliasDuplicateObjects: false }),
      ),
    ),
  "BMAD sprint": some(
    fc.tuple(
      oneOf("backlog", "done", "'review'", "blocked"),
      oneOf("", " # soon", "\n  epic-1-retrospective: optional"),
    ),
  ).map((stories) =>
    file(
      "sprint-status.yaml",
      `development_status:\n${stories.map((parts, index) => `  1-${index}-cart: ${parts.join("")}`).join("\n")}`,
    ),
  ),
  "JSON Lines": records.map((tasks) => jsonLines("tasks.jsonl", tasks)),
  "Beads export": toolRecords(["open", "in_progress", "closed", "deferred"], { priority: 2 }).map((tasks) =>
    jsonLines(".beads/issues.jsonl", tasks),
  ),
  "ralph-orchestrator file": toolRecords(["open", "closed", "failed"], {
    priority: 1,
    blocked_by: [],
    created: "2026-01-29",
  }).map((tasks) => jsonLines("tasks.jsonl", tasks)),
  "keyed JSON": records.map((tasks) => prd(keyed(tasks))),
  table: fc
    .tuple(
      section,
      oneOf("| ID | Title | Status |", "| # | Title | Status | Notes |", "Title | Status", "| Status | Title |"),
      some(fc.record({ Title: title, Status: oneOf("todo", "**Done**", "🔴 BLOCKED (needs keys)", "⬜", "[x]") })),
    )
    .map(([above, header, rows]) => {
      const line = (row, index) =>
        header.replace(/\w+|#/g, (name) => ({ ...row, ID: `A-${index}`, "#": index, Notes: "" })[name]);
      return checklist(above + header, header.replace(/\w+|#/g, "---"), ...rows.map(line));
    }),
  "plan of headings": some(
    fc.tuple(
      section,
      oneOf("## ", "## Step 1: ", "## Phase 2 — "),
      title,
      oneOf(
        "\n**Status**: NOT STARTED",
        "\n\n- Status: **Done** (May)",
        "\n### Status\nblocked",
        " [done]",
        " ✅",
        " — TODO\nStatus: ready",
      ),
      oneOf("", "\n\nText", "\n\n```\ncode\n```"),
    ),
  ).map((headings) => checklist(...headings.map((parts) => parts.join("")))),
  "list with statuses": some(
    fc.tuple(
      oneOf("- ", "1. ", "\n## Done\n- "),
      title,
      oneOf("% [done]", "% (in progress)", "% — BLOCKED", "% ✅", "⬜ %", "TODO: %", "%\n   - Status: pending"),
    ),
  ).map((items) => checklist(...items.map(([lead, text, form]) => lead + form.replace("%", text)))),
  prd: fc
    .tuple(
      some(
        fc.record(
          { title, status: oneOf("todo", "Done", "blocked", "cancelled"), passes: fc.boolean() },
          { requiredKeys: ["title", "status"] },
        ),
      ),
      fc.boolean(),
    )
    .map(([tasks, numbered]) => prd({ tasks: tasks.map((task, id) => (numbered ? { id, ...task } : task)) })),
  checklist: some(
    fc.tuple(
      oneOf("- ", "  - ", "1. ", "\t* ", "## ", "> - ", "\n## Done\n- "),
      oneOf("[ ] ", "[x] ", "[-] ", "[!] "),
      title,
      oneOf("", "\n  Text", " <!-- a -->", "\n\n```\ncode\n```"),
    ),
  ).map((items) => checklist(...items.map((parts) => parts.join("")))),
  tickets: some(
    fc.tuple(
      oneOf("", "", "done/", "todo/", "blocked/", "cart/", "archive/"),
      oneOf(
        "# A",
        "Text",
        "Status: ready\n",
        "# A\n**Status:** Done",
        "---\nstatus:\n---\n",
        "---\ntitle: A\n---\n```",
      ),
    ),
  ).map((files) => tickets(Object.fromEntries(files.map(([folder, text], index) => [`${folder}${index}-a.md`, text])))),
};

const essence = ({ body: _, ...task }) => task;

/** These programs need a priority on every task. */
const NEW_PRIORITY = { "Beads export": 2, "ralph-orchestrator file": 3 };

describe.each(Object.entries(KINDS))("any %s", (kind, backlogs) => {
  test("takes statuses, and nothing else about its tasks changes", () => {
    fc.assert(
      fc.property(backlogs, fc.array(oneOf("open", "done", "blocked"), { minLength: 6 }), (backlog, wanted) => {
        const before = tasksOf(backlog);
        const statuses = Object.fromEntries(before.map(({ id }, index) => [id, wanted[index]]));
        const after = marked(backlog, statuses);
        expect(tasksOf(after).map(essence)).toEqual(
          before.map((task) => ({ ...essence(task), status: statuses[task.id] })),
        );
        expect(marked(after, statuses)).toEqual(after);
      }),
    );
  });

  test("gains exactly the tasks that are added, whatever their text", () => {
    fc.assert(
      fc.property(backlogs, some(fc.record({ title: fc.oneof(awkward, title), body: awkward })), (backlog, added) => {
        const before = tasksOf(backlog).map(essence);
        const after = tasksOf(withTasks(backlog, added)).map(essence);
        const isOld = ({ id }) => before.some((task) => task.id === id);
        const plain = {
          id: expect.any(String),
          title: expect.any(String),
          status: "open",
          dependsOn: [],
          human: false,
          verify: [],
          priority: NEW_PRIORITY[kind],
        };
        expect(after.filter(isOld)).toEqual(before);
        expect(after.filter((task) => !isOld(task))).toEqual(added.map(() => plain));
      }),
    );
  });

  test("shows a note in one task's body, and changes nothing else", () => {
    fc.assert(
      fc.property(backlogs, fc.nat(), awkward, (backlog, choice, note) => {
        const before = tasksOf(backlog);
        const index = choice % before.length;
        const after = tasksOf(withNote(backlog, before[index].id, `${note} remark`));
        expect(after.map(essence)).toEqual(before.map(essence));
        expect(after[index].body).toContain("remark");
      }),
    );
  });
});

test("any file gives tasks with unique ids, or a usage error that names it", () => {
  const keys = oneOf(
    "tasks",
    "phases",
    "id",
    "title",
    "passes",
    "status",
    "dependsOn",
    "verify",
    "priority",
    "__proto__",
  );
  const json = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 4 },
      oneOf(1, true, null, "done", "", "1"),
      fc.array(tie("value"), { maxLength: 3 }),
      fc.dictionary(keys, tie("value"), { maxKeys: 4 }),
    ),
  })).value;
  const content = fc.oneof(
    some(awkward).map((lines) => lines.join("\n")),
    fc.uint8Array().map(Buffer.from),
  );
  const backlogs = fc.oneof(
    json.map(prd),
    content.map((text) => file("prd.json", text)),
    json.map((value) => file("tasks.yaml", stringify(value))),
    some(json).map((values) => jsonLines("tasks.jsonl", values)),
    content.map((text) => file("tasks.yaml", text)),
    content.map((text) => file("tasks.jsonl", text)),
    content.map((text) => file("sprint-status.yaml", `development_status:\n  1-1-a: ${text}`)),
    content.map((text) => file("plan.md", `| ID | Title | Status |\n|-|-|-|\n| ${text}`)),
    content.map((text) => file("plan.md", text)),
    content.map((text) => tickets({ "1.md": text, "2.md": `---\nlabels: ${text}\n---` })),
  );
  fc.assert(
    fc.property(backlogs, (backlog) => {
      try {
        const ids = tasksOf(backlog).map(({ id }) => id);
        return ids.length > 0 && !ids.includes("") && new Set(ids).size === ids.length;
      } catch (error) {
        if (error instanceof UsageError) return error.message.startsWith(backlog.path);
        throw error;
      }
    }),
    { numRuns: 4000 },
  );
});
