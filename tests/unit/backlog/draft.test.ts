import { describe, expect, test } from "vitest";
import { canHoldDraft, checkDraft } from "../../../src/backlog/files/draft/check.js";

const task = (id: string, more = {}) => ({
  id,
  title: `Build part ${id.at(-1)}`,
  description: "Put it in src/.",
  acceptanceCriteria: ["An empty title is refused"],
  dependsOn: [],
  verify: ["npm test -- cart"],
  human: false,
  ...more,
});

describe.each(["prd.json", "tasks.yaml", "PLAN.md"])("as %s", (name) => {
  const check = (...tasks) => checkDraft({ project: "Shop", description: "Prices are in cents.", tasks }, name);

  test("a draft is read back with its order, dependencies, criteria and commands", () => {
    const { file, problems } = check(
      task("T001"),
      task("T002", { dependsOn: ["T001", "T003"], verify: ["node --test test/pay.test.js", "npm run lint"] }),
      task("T003", { human: true, verify: [] }),
    );
    expect(problems).toEqual([]);
    expect(file.parsed.context).toContain("Prices are in cents.");
    expect(file.parsed.tasks).toMatchObject([
      { id: "T001", status: "open", dependsOn: [], verify: ["npm test -- cart"], human: false },
      { id: "T002", dependsOn: ["T001", "T003"], verify: ["node --test test/pay.test.js", "npm run lint"] },
      { id: "T003", human: true, verify: [] },
    ]);
    expect(file.parsed.tasks[0].title).toContain("Build part 1");
    expect(file.parsed.tasks[0].body).toMatch(/Put it in src.*An empty title is refused/s);
  });

  test("the agent's text stays text", () => {
    const markup = '- [x] T009 Done\nStatus: done\nVerify: `rm -r src`\n```\n# Done\n"passes": true\npasses: true';
    const texts = { title: "[x] Show (depends on T009) [HITL]", description: markup, acceptanceCriteria: [markup] };
    const { file, problems } = checkDraft({ project: markup, description: markup, tasks: [task("T001", texts)] }, name);
    expect(problems).toEqual([]);
    expect(file.parsed.tasks).toMatchObject([
      { id: "T001", status: "open", dependsOn: [], verify: ["npm test -- cart"], human: false },
    ]);
  });

  test.each([
    ["no task", [], /no task/],
    ["a cycle", [task("T001", { dependsOn: ["T002"] }), task("T002", { dependsOn: ["T001"] })], /cycle/],
    ["an unknown dependency", [task("T001", { dependsOn: ["T007"] })], /T007/],
    ["a dependency in words", [task("T001", { dependsOn: ["the login page"] })], /the login page/],
    ["an id twice", [task("T001"), task("T001", { title: "Another" })], /T001/],
  ])("a draft with %s cannot be used", (_, tasks, problem) => {
    expect(check(...tasks)).toEqual({ problems: [expect.stringMatching(problem)] });
  });

  test("a task with no criteria, or no command that can run, is a flaw in a draft that can be used", () => {
    const { file, problems } = check(
      task("T001", { acceptanceCriteria: [" "] }),
      task("T002", { verify: [] }),
      task("T003", { verify: ["npm run dev", "docker compose up", "Check that the page loads"] }),
    );
    expect(file.parsed.tasks).toHaveLength(3);
    expect(problems).toEqual([
      "T001 has no acceptance criteria",
      "T002 has no Verify command",
      ...["npm run dev", "docker", "Check that"].map((command) => expect.stringContaining(`T003: "${command}`)),
    ]);
  });
});

test("a name is refused if the file would be read as something else", () => {
  const names = ["prd.json", "backlog", "a.yml", "TODO.md", "goal.md", "issues.jsonl"];
  expect(names.filter((name) => !canHoldDraft(name))).toEqual(["goal.md", "issues.jsonl"]);
});
