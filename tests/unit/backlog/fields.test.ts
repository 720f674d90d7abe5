import { describe, expect, test } from "vitest";
import { checklist, file, filesOf, marked, prd, tasksOf, tickets, warningsOf } from "./backlogs.js";

/** One task with this field, in each format that has fields. */
const FORMATS = Object.entries({
  JSON: (name, value) => prd([{ id: 1, title: "Pay", status: "open", [name]: value }]),
  YAML: (name, value) => file("tasks.yaml", `- title: Pay\n  ${name}: ${JSON.stringify(value)}\n`),
  "JSON Lines": (name, value) => file("tasks.jsonl", JSON.stringify({ title: "Pay", status: "open", [name]: value })),
  "a ticket": (name, value) => tickets({ "1.md": `# Pay\n\n**${name}:** ${value}\nStatus: open` }),
  "front matter": (name, value) => tickets({ "1.md": `---\n${name}: ${value}\n---\n# Pay` }),
  "a heading": (name, value) => checklist("## Pay", `${name}: ${value}`, "Status: open"),
  "a table": (name, value) => checklist(`| Task | ${name} | Status |`, "|-|-|-|", `| Pay | ${value} | open |`),
});

describe.each(FORMATS)("a status in %s", (_, saying) => {
  const read = (text) => {
    const backlog = saying("status", text);
    const [{ status, human }] = tasksOf(backlog);
    return [status, human, warningsOf(backlog).length];
  };

  test("is read from all of its words", () => {
    const meanings = {
      done: [
        "Done (2026-01-29)",
        "Fixed in 1.2",
        "Complete and verified",
        "100% complete",
        "No longer needed",
        "Skipped - not useful",
        "Duplicate of 7",
      ],
      open: [
        "Implemented partially",
        "Done (partly)",
        "Mostly done",
        "80% complete",
        "Not started yet",
        "Pending review",
      ],
      blocked: ["Blocked by 10", "BLOCKED - no key yet", "Waiting for legal"],
    };
    for (const [status, texts] of Object.entries(meanings)) {
      for (const text of texts) expect([text, ...read(text)]).toEqual([text, status, false, 0]);
    }
  });

  test("is left to a human, with a warning, where its first word may mislead", () => {
    for (const text of [
      "Duplicate check pending",
      "No idea",
      "Done, but not tested",
      "Done?",
      "Complete rewrite needed",
    ]) {
      expect([text, ...read(text)]).toEqual([text, "open", true, 1]);
    }
  });
});

test("a remark that would contradict the new status goes with the old one", () => {
  const done = (text) => filesOf(marked(tickets({ "1.md": `Status: ${text}` }), { 1: "done" }))["1.md"];
  expect(done("**open** (needs tests) | Size: S")).toBe("Status: **done** | Size: S");
  expect(done("**open** (see the wiki) | Size: S")).toBe("Status: **done** (see the wiki) | Size: S");
});

test.each([
  ...FORMATS,
  ["a checklist", (name, value) => checklist("- [ ] Pay", `  - ${name}: \`${value}\``)],
  ["a goal", (name, value) => file("goal.md", `# Pay\n\n${name}: ${value}`)],
])("a task in %s can name its model", (_, saying) => {
  const modelOf = (name, value) => tasksOf(saying(name, value))[0].model;
  expect(modelOf("model", "Opus")).toBe("opus");
  expect(modelOf("model", "openai/gpt-5.1-codex")).toBe("openai/gpt-5.1-codex");
  expect(modelOf("agent_model", "my-own:7b")).toBe("my-own:7b");
  for (const other of ["Invoice", "app/Models/Claude.php", "opus or haiku"])
    expect(modelOf("model", other)).toBeUndefined();
  expect(modelOf("agent_model", "--help")).toBeUndefined();
});
