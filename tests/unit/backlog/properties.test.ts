import fc from "fast-check";
import { describe, expect, test } from "vitest";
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
];
const awkward = fc.array(fc.constantFrom(...PIECES), { maxLength: 14 }).map((pieces) => pieces.join(""));
const some = (entry) => fc.array(entry, { minLength: 1, maxLength: 6 });
const oneOf = fc.constantFrom;
const title = oneOf("Cart", "Pay", "T1 Mail", "T2 Ship", "Été");

const KINDS = {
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

describe.each(Object.entries(KINDS))("any %s", (_, backlogs) => {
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
