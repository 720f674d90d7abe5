import { mkdirSync, readFileSync, rmSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { assetPath } from "../../../src/assets.js";
import { MAX_CARRY_BYTES } from "../../../src/config/carry.js";
import { addTasks, readTasks } from "../../../src/controller/backlog.js";
import { runSpecSchema } from "../../../src/wire/spec.js";
import { AUDIT, DRY_RUN, loopOf, planOf, projectWith, refusalOf, TASKS, textOf } from "./planning.js";

const TICKETS = { "doc/tickets/01-page.md": "# Add a page\n\nStatus: open\n", "doc/tickets/README.md": "About" };
const said = ({ notices }: { notices: { text: string }[] }) => notices.map(({ text }) => text).join("\n");

describe("with no config", () => {
  it("detects, and says what it chose", async () => {
    const composer = { "composer.json": { scripts: { test: "phpunit" } } };
    const plan = await planOf(await projectWith({ ...TASKS, ...composer, "goal.md": "Ship" }));
    expect(said(plan)).toContain("template: php-8.4 (found composer.json)");
    expect(said(plan)).toContain("backlog: TODO.md, 2 tasks (1 open, 1 done). There is also goal.md");
    expect(said(plan)).toContain("checks (detected): composer test");
    expect(said(plan)).toContain("billed to your API key");
    expect(runSpecSchema.parse({ ...plan.run, runnerToken: "t" }).work).toMatchObject({
      agent: { kind: "claude" },
      confirm: true,
      policy: {
        pick: "order",
        limits: { iterations: 50, time: 28_800_000, iterationTime: 3_600_000, idle: 1_200_000, cost: 50, attempts: 3 },
      },
      prompts: { work: readFileSync(assetPath("assets/prompts/work.md"), "utf8") },
    });
  });

  it("says where it looked for a backlog, which --no-loop does not need", async () => {
    const project = await projectWith({ "PRD.md": "Just prose.\n" });
    expect(await refusalOf(planOf(project))).toMatch(
      /no backlog was found.*\nPRD.md.*\nLooked for: prd.json, .*doc\/tickets/,
    );
    delete project.env.ANTHROPIC_API_KEY;
    expect((await planOf(project, { loop: false })).run.work).toEqual({ job: "setup" });
  });

  it("passes over prose, but never a broken or empty backlog", async () => {
    const project = await projectWith({ ...TASKS, "PRD.md": "Just prose.\n" });
    expect((await loopOf(project)).source).toMatchObject({ path: "TODO.md" });
    for (const content of ['{"userStories": [', '{"userStories": []}', ""]) {
      project.write({ "prd.json": content });
      expect(await refusalOf(planOf(project))).toMatch(/^prd.json/);
    }
  });

  it("needs a commit, and a credential for a run", async () => {
    const project = await projectWith(TASKS);
    delete project.env.ANTHROPIC_API_KEY;
    expect(await refusalOf(planOf(project))).toContain("claude setup-token");
    await project.git("checkout", "--quiet", "--orphan", "fresh");
    expect(await refusalOf(planOf(project))).toContain("no commit yet");
  });
});

describe("flags", () => {
  it("beat the file", async () => {
    const config = "template: php-8.4\ntasks: missing.md\nlimits: {iterations: 9, turns: 9}\nprompt: a.md";
    const project = await projectWith({ ...TASKS, "sandbox.yaml": config, "b.md": "Do {{ it }} $(now)" });
    const flags = { template: "node-24", tasks: "TODO.md", prompt: "b.md", maxIterations: 2, maxTurns: 3 };
    expect(await planOf(project, flags)).toMatchObject({
      detected: { template: "node-24" },
      run: {
        carry: [{ path: "b.md" }],
        work: {
          policy: { limits: { iterations: 2 } },
          agent: { maxTurns: 3 },
          prompts: { work: "Do {{ it }} $(now)" },
        },
      },
    });
  });

  it("are refused by name", async () => {
    const project = await projectWith({ ...TASKS, "empty.md": "\n" });
    for (const [flags, message] of [
      [{ maxIterations: 0 }, "--max-iterations: expected"],
      [{ maxTurns: Number.NaN }, "--max-turns: expected"],
      [{ template: "php" }, "node-24, php-8.4"],
      [{ only: ["nope"] }, 'no task in TODO.md has the id "nope"'],
      [{ tasks: "gone.md" }, 'no backlog at "gone.md"'],
      [{ tasks: "none" }, "needs a prompt"],
      [{ tasks: "github" }, "which GitHub repository"],
      [{ prompt: "gone.md" }, "does not exist"],
      [{ prompt: "empty.md" }, "is empty"],
    ] as const) {
      expect(await refusalOf(planOf(project, flags))).toContain(message);
    }
  });

  it("--only takes an id in any case", async () => {
    const project = await projectWith({ "prd.json": { userStories: [{ id: "US-1", title: "A", passes: false }] } });
    expect((await loopOf(project, { only: ["us-1"] })).policy.only).toEqual(["US-1"]);
  });
});

describe("agents", () => {
  it.each([
    ["agent: {model: opus}", { reviewer: { kind: "claude", model: "opus" }, confirm: true, policy: { pick: "agent" } }],
    ["agent: {model: opus}\nreview: {kind: codex}", { reviewer: { kind: "codex", model: undefined } }],
    ["agent: {command: ./a}", { reviewer: { command: "./a" }, confirm: false, policy: { pick: "order" } }],
    ["agent: {command: ./a}\nreview: {command: ./r}", { reviewer: { command: "./r" }, confirm: true }],
    ["agent: {command: ./a}\nreview: {model: opus}", { reviewer: { kind: "claude", command: undefined } }],
    ["review: {every: 5, each: yes}\npick: order", { reviewEach: true, policy: { reviewEvery: 5, pick: "order" } }],
  ])("%j", async (config, expected) => {
    const project = await projectWith({ ...TICKETS, "sandbox.yaml": config });
    project.env.CODEX_API_KEY = "made-up-too";
    expect(await loopOf(project)).toMatchObject(expected);
  });

  it("Codex brings its layer, and the limits that cannot apply are named", async () => {
    const project = await projectWith({ ...TASKS, "sandbox.yaml": "agent: {kind: codex, maxTurns: 5}" });
    const plan = await planOf(project, {}, DRY_RUN);
    expect(plan.images.agent.title).toBe("node-24 + codex");
    expect(said(plan)).toContain("the cost limit cannot apply; nor can maxTurns");
  });

  it("each agent brings its layer and its provider, which a later `up` keeps for the run", async () => {
    const config = "agent: {kind: pi, provider: bedrock}\nreview: {kind: gemini}";
    const project = await projectWith({ ...TASKS, "sandbox.yaml": config });
    Object.assign(project.env, { AWS_BEARER_TOKEN_BEDROCK: "a", AWS_REGION: "eu-west-1", GOOGLE_API_KEY: "b" });
    const { images, run } = await planOf(project);
    expect(images.agent.title).toBe("node-24 + pi + gemini");
    expect(run.work).toMatchObject({ agent: { endpoint: { region: "eu-west-1" } } });
    expect(run.access.agents).toEqual([{ kind: "pi", provider: "bedrock" }, "gemini"]);
  });

  it("the walls' variables beat the user's, with a warning", async () => {
    const plan = await planOf(await projectWith({ ...TASKS, "sandbox.yaml": "env: {HTTPS_PROXY: x, A: b}" }));
    expect(plan.environment.env).toMatchObject({ HTTPS_PROXY: "http://proxy:3128", A: "b" });
    expect(said(plan)).toContain("env.HTTPS_PROXY is left out");
  });

  it("a prompt alone ends with its completion line", async () => {
    const project = await projectWith({
      "p.md": "Go",
      "sandbox.yaml": "tasks: none\nprompt: p.md\ncompletion: ALL DONE",
    });
    expect((await loopOf(project)).source).toEqual({ from: "prompt", completion: ["ALL DONE"] });
  });
});

describe("what goes in", () => {
  it("carry takes files, folders and globs as they are on disk", async () => {
    const carry = "carry: [bin/go, data/, '**/*.key', 'a [1].txt', absent, bin/go]";
    const project = await projectWith({ ...TASKS, "sandbox.yaml": carry, "bin/go": "#!/bin/sh", "a [1].txt": "old" });
    project.write({ "a [1].txt": "new", "data/x/.y": "", "z/.a.key": "", "z/b.pem": "", "node_modules/c.key": "" });
    const plan = await planOf(project);
    expect(plan.run.carry.map(({ path }) => path)).toEqual(["bin/go", "data/x/.y", "z/.a.key", "a [1].txt"]);
    expect(plan.run.carry[0]?.executable).toBe(true);
    expect(textOf(plan.run.carry[3])).toBe("new");
    expect(said(plan)).toContain('no file for "absent"');
  });

  it("carry has a cap", async () => {
    const project = await projectWith({ ...TASKS, "sandbox.yaml": "carry: dump.sql" });
    project.write({ "dump.sql": "" });
    truncateSync(join(project.path, "dump.sql"), MAX_CARRY_BYTES + 1);
    expect(await refusalOf(planOf(project))).toContain("more than 32 MiB, and the largest is dump.sql");
  });

  it("CRLF that git put in is taken out, and CRLF that was committed stays", async () => {
    const project = await projectWith({ ...TASKS, "dos.txt": "a\r\n", "sandbox.yaml": "carry: dos.txt" });
    await project.git("config", "core.autocrlf", "true");
    rmSync(join(project.path, "TODO.md"));
    await project.git("checkout", "TODO.md");
    expect(project.read("TODO.md")).toContain("\r\n");
    const { run: spec } = await planOf(project);
    const { source } = spec.work;
    expect(textOf(source?.files[0])).toBe(TASKS["TODO.md"]);
    expect(textOf(spec.carry[0])).toBe("a\r\n");
  });

  it("the user's identity, or a fallback", async () => {
    const project = await projectWith(TASKS);
    const identity = async () => Object.fromEntries((await planOf(project)).environment.gitConfig);
    expect(await identity()).toMatchObject({ "user.name": "Test User", "user.email": "user@example.com" });
    project.write({ "../home/.gitconfig": "" });
    expect(await identity()).toMatchObject({ "user.name": "Sandbox Agent" });
  });
});

describe("an audit", () => {
  it("has four angles, each with the specification and the backlog", async () => {
    const { work } = (
      await planOf(await projectWith({ ...TASKS, "s.md": "Pages must load." }), { spec: "s.md" }, AUDIT)
    ).run;
    expect(new Set(work.angles.map(({ prompt }) => prompt)).size).toBe(4);
    for (const { prompt } of work.angles) expect(prompt).toMatch(/Your angle.*Pages must load.*Add a page \(open\)/s);
  });

  it.each([TASKS, TICKETS])("adds its tasks and notes to the backlog as it is by then", async (files) => {
    const project = await projectWith({ ...files, "s.md": "Spec" });
    const plan = await planOf(project, { spec: "s.md" }, AUDIT);
    const [path] = Object.keys(files);
    project.write({ [path]: `${project.read(path)}\nEdited meanwhile.\n` });
    const [id] = plan.job.backlog.content.tasks.keys();
    await addTasks(
      plan,
      [{ title: "Add a form", body: "With a button." }],
      [{ id, note: "Say which page." }],
      project.env,
    );
    const { tasks } = await readTasks(plan.repository, project.path, undefined, project.env);
    expect(tasks[0]?.body).toContain("Say which page.");
    expect(tasks.at(-1)).toMatchObject({ title: "Add a form", status: "open" });
    expect(project.read(path)).toContain("Edited meanwhile.");
  });
});

it("a backlog that is named for listing needs no repository, and may lie anywhere", async () => {
  const project = await projectWith({ "../loose/list.md": TASKS["TODO.md"], "../loose/bad.json": "{\n,", ...TICKETS });
  const cwd = join(project.root, "loose");
  mkdirSync(join(cwd, "below"));
  const list = (source: string, from = cwd) => readTasks(undefined, from, source, project.env);
  expect((await list("../list.md", join(cwd, "below"))).tasks).toHaveLength(2);
  expect((await list(join(project.path, "doc/tickets"))).tasks).toHaveLength(1);
  expect((await list(".", join(project.path, "doc/tickets"))).tasks).toHaveLength(1);
  expect(await refusalOf(list("bad.json"))).toMatch(/^bad.json:2/);
  expect(await refusalOf(list("gone.md"))).toContain('no backlog at "gone.md"');
});
