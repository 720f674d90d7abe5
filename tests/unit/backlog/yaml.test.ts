import { describe, expect, test } from "vitest";
import { parseBacklog, withNote, withTasks } from "../../../src/backlog/files/index.js";
import { each, file, marked, tasksOf, textOf, warningsOf } from "./backlogs.js";

const yaml = (...lines: string[]) => file("tasks.yaml", `${lines.join("\n")}\n`);

test("YAML has the fields of JSON, and a box in a description is only text", () => {
  const backlog = yaml(
    "checks: &checks [make test]",
    "tasks:",
    "  - { id: 1.10, title: Cart, completed: true }",
    "  - id: 1.2",
    "    title: Pay",
    "    depends_on: [Cart]",
    "    verify: *checks",
    "    description: |",
    "      - [ ] By card",
  );
  expect(tasksOf(backlog)).toMatchObject([
    { id: "1.10", status: "done" },
    { id: "1.2", status: "open", dependsOn: ["1.10"], verify: ["make test"], body: expect.stringContaining("By card") },
  ]);
});

test.each([
  ["completed: False  # soon", "completed: True  # soon"],
  ["done: no", "done: yes"],
  ["status: 'todo'", "status: 'done'"],
  ['status:   "todo"', 'status:   "done"'],
  ["status:", "status: done"],
  ["status: # soon", "status: done # soon"],
  ["size: S # small", "size: S # small\r\n  completed: true"],
  ["text: |\r\n    One\r\n    # Two", "text: |\r\n    One\r\n    # Two\r\n  completed: true"],
])("%j is marked done as %j, with no other change", (before, after) => {
  const around = (field) => file("tasks.yml", `# Plan\r\ntasks:\r\n- title: Pay\r\n  ${field}\r\n\r\n# End\r\n`);
  expect(textOf(marked(around(before), { pay: "done" }))).toBe(textOf(around(after)));
});

test("a note and a new task are laid out like the others", () => {
  const first = ["tasks:", "  -   title: Cart", "      completed: true"];
  const changed = withTasks(withNote(yaml(...first, "name: Shop"), "cart", "no"), [{ title: "Pay", body: "a: b\nc" }]);
  const added = ['      notes: "no"', "  -   title: Pay", '      description: "a: b\\nc"', "      completed: false"];
  expect(textOf(changed)).toBe(textOf(yaml(...first, ...added, "name: Shop")));
});

test.each([
  [yaml("tasks:", "  - title: A", " - title: B"), "tasks.yaml:3: this is not valid YAML"],
  [yaml("- title: A", "---", "- title: B"), "tasks.yaml:2: this is not valid YAML: it holds more than one document"],
  [yaml("usual: &usual { done: true }", "tasks:", "  - title: A", "    <<: *usual"), "tasks.yaml:4: the alias *usual"],
  [yaml("- { title: A, status: &s todo }", "- { title: B, status: *s }"), "tasks.yaml:2: the alias *s"],
  [yaml("```yaml", "- title: A", "```"), "tasks.yaml:1: this is not valid YAML: a Markdown fence"],
  [yaml("- title: A", "  done:\u00a0true"), "tasks.yaml:2: this is not valid YAML: it has a no-break space"],
  [yaml("- title: A", "  status: perhaps"), 'tasks.yaml:2: the status "perhaps"'],
  [yaml("tasks:", "  - name: build", "    run: make"), "no task was found"],
  [yaml(`${"[".repeat(70)}${"]".repeat(70)}`), "nested more than 64 deep"],
  [yaml("development_status:", "  1-1-a: done", "  1-1-a: backlog"), 'tasks.yaml:3: duplicate id "1-1-a"'],
])("refusal %# names its cause", (backlog, message) => {
  expect(() => parseBacklog(backlog)).toThrow(message);
});

describe("BMAD's sprint status", () => {
  const sprint = (...stories: string[]) =>
    yaml("story_location: docs/stories", "development_status:", "  epic-2: in-progress", ...stories);
  const backlog = sprint(
    "  2-1-add-a-cart: done",
    "  2-2-pay: ready-for-dev # by card",
    "  epic-2-retrospective: optional",
  );

  test("has stories as tasks, and points to their files", () => {
    expect(each(backlog)).toEqual({ "2-1-add-a-cart": "done", "2-2-pay": "open" });
    expect(tasksOf(backlog)[1]).toMatchObject({
      title: "Pay",
      body: expect.stringMatching(/docs\/stories\/2-2-pay.md.*by card/s),
    });
    expect(warningsOf(backlog)).toEqual([]);
  });

  test("takes a status, and a new story with its text in a comment", () => {
    const changed = withTasks(marked(backlog, { "2-2-pay": "done" }), [{ title: "Send mail", body: "Once" }]);
    expect(textOf(changed)).toBe(
      `${textOf(backlog).replace("ready-for-dev", "done")}  2-3-send-mail: backlog\n    # Send mail\n    # Once\n`,
    );
  });

  test("names a story whose status is not understood", () => {
    expect(warningsOf(sprint("  2-1-a: done", "  2-2-b: pondered"))).toEqual([
      expect.stringContaining("tasks.yaml:5: "),
    ]);
  });
});

test("a dependency on 1.10 is not one on 1.1", () => {
  const text = "tasks:\n- { id: 1.1, title: A }\n- { id: 1.10, title: B }\n- { id: 2, title: C, depends_on: [1.10] }\n";
  expect(each(file("tasks.yaml", text), "dependsOn")[2]).toEqual(["1.10"]);
});

test("an epic of BMAD's that has a name is no story", () => {
  const text = "development_status:\n  epic-3-billing: backlog\n  epic-3-story-1: backlog\n";
  expect(each(file("sprint-status.yaml", text))).toEqual({ "epic-3-story-1": "open" });
});
