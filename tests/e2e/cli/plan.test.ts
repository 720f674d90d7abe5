import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import * as library from "../../../dist/index.js";
import { loopProject } from "../../support/loop.js";
import type { Project } from "../../support/project.js";
import { scriptedRuns } from "../../support/scripted-runs.js";
import { inDocker, run } from "./project.js";

const task = (id: string, more = {}) => ({
  id,
  title: `Part ${id}`,
  description: "Build it.",
  acceptanceCriteria: ["It is there"],
  dependsOn: [],
  verify: [`test -f ${id}.txt`],
  human: false,
  ...more,
});
const draft = (...tasks: object[]) => ({ project: "Shop", description: "A shop.", tasks });
const CYCLE = draft(task("T001", { dependsOn: ["T002"] }), task("T002", { dependsOn: ["T001"] }));

async function expectNoTrace(project: Project) {
  expect(await inDocker(project)).toEqual([]);
  expect(await project.git("for-each-ref", "--format=%(refname)")).toBe("refs/heads/main");
  expect(readdirSync(join(project.path, ".git/sandbox")).filter((name) => name.startsWith("plan-"))).toEqual([]);
}

describe("with Claude Code", () => {
  const sandbox = scriptedRuns({ files: { "doc/README.md": "Read on.\n" } });

  test("an uncommitted specification becomes prd.json, once the agent has mended it, and is audited", async () => {
    const { project, model } = sandbox;
    project.configure({ template: "node-24", tasks: "github", checks: ["node --version"] });
    await project.commit("Configure");
    project.write({ "doc/SPEC.md": "Sell $(books).\n" });
    const finding = { kind: "missing", task: "", title: "Refunds", detail: "No task covers them." };
    const answering = (when: string, answer: object) => ({ when: [when], structured: true, steps: [{ answer }] });
    await model.play([
      answering("Your angle", { findings: [finding] }),
      answering("form a cycle", draft(task("T001"), task("T002", { dependsOn: ["T001"] }))),
      answering("Turn the specification", CYCLE),
    ]);

    const { stdout, stderr } = await run(project, "plan SPEC.md --trust", 0, { cwd: "doc" });
    expect(stdout).toMatch(/2 tasks.*after T001.*Missing: 1.*Refunds.*sandbox up --tasks \.\.\/prd\.json/s);
    expect(stderr).not.toContain("uncommitted");
    expect((await project.json("tasks", "prd.json")).tasks).toMatchObject([
      { id: "T001", status: "open", verify: ["test -f T001.txt"] },
      { id: "T002", dependsOn: ["T001"] },
    ]);
    const prompts = (await model.questions()).filter(({ turn }) => turn === 0).map(({ prompt }) => prompt);
    expect(prompts).toHaveLength(6);
    expect(prompts[0]).toContain("node --version");
    for (const prompt of prompts) expect(prompt).toContain("Sell $(books).");
    for (const prompt of prompts.slice(2)) expect(prompt).toContain("## T002: Part T002");
    await expectNoTrace(project);

    await model.play([]);
    expect((await run(project, "plan doc/SPEC.md", 2)).stderr).toContain("prd.json exists already");
    expect(await model.requests()).toEqual([]);
  });
});

describe("with a command", () => {
  let project: Project;
  beforeAll(async () => {
    // The specification's one word says how the agent behaves.
    const scripts = {
      plan: `case $prompt$n in
        *HOPELESS*) cat cycle.json ;;
        *FLAWED*1) cat flawed.json ;;
        *FLAWED*) echo "I give up." ;;
        *) cat good.json ;;
      esac`,
      audit: `[[ $prompt != *SLOW* ]] || sleep 600; echo '{"findings": []}'`,
    };
    const files = {
      "cycle.json": CYCLE,
      "flawed.json": draft(task("T001", { verify: [] })),
      "good.json": draft(task("T001")),
      ...Object.fromEntries(["HOPELESS", "FLAWED", "SLOW"].map((word) => [`${word.toLowerCase()}.md`, word])),
    };
    project = await loopProject(scripts, { files, backlog: false });
  });
  afterAll(() => project?.remove());

  test("an agent that cannot mend its backlog has three answers, and nothing is written", async () => {
    const { stderr } = await run(project, "plan hopeless.md", 1);
    expect(stderr.match(/Writing the backlog/g)).toHaveLength(3);
    expect(stderr).toMatch(/error: the agent gave no usable backlog.*cycle.*Nothing was written/s);
    expect(existsSync(join(project.path, "prd.json"))).toBe(false);
    await expectNoTrace(project);
  });

  test("the library keeps the last usable answer, beside a file that has appeared meanwhile", async () => {
    const onEvent = () => project.write({ "tasks.md": "mine" });
    const here = { cwd: project.path, env: project.env };
    const planned = await library.plan({ ...here, spec: "flawed.md", output: "tasks.md", onEvent });
    expect(planned).toMatchObject({
      path: expect.stringMatching(/\/plan-\w+-tasks\.md$/),
      diverted: true,
      problems: ["T001 has no Verify command"],
      audit: { complete: true, findings: [] },
    });
    expect(await library.tasks({ ...here, source: planned.path })).toMatchObject([{ id: "T001" }]);
    expect(project.read("tasks.md")).toBe("mine");
  });

  test("Ctrl-C during the audit removes the sandbox, and keeps the backlog", async () => {
    const planning = project.terminal(["plan", "slow.md"]);
    await planning.waitFor("Auditing the backlog");
    planning.type("\x03");
    expect((await planning.exited).code).toBe(130);
    expect(JSON.parse(project.read("prd.json")).userStories).toMatchObject([{ id: "T001", passes: false }]);
    await expectNoTrace(project);
  });
});
