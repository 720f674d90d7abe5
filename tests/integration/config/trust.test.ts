import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { resolveFlagPaths } from "../../../src/config/flags.js";
import { createAuthority } from "../../../src/controller/demo/certificates.js";
import { openRepository } from "../../../src/git/repository.js";
import type { Project } from "../../support/project.js";
import { DRY_RUN, link, planOf, projectWith, refusalOf, TASKS, USER_FILE } from "./planning.js";

const PRIVATE = { ".gitignore": "private/\n", "private/notes.md": "- [ ] Hidden\n" };
const refuse = { approve: async () => false };
const newCa = async () => (await createAuthority("A company")).pem;

/** What the user is asked about, and agrees to. */
async function asked(project: Project, flags = {}) {
  const shown: string[] = [];
  await planOf(project, flags, { approve: async (lines) => shown.push(...lines) > 0 });
  return shown;
}

describe("a stranger's sandbox.yaml needs approval", () => {
  it.each([
    ["network: {allow: [far.example]}", "allow far.example"],
    ["network: {uplink: other}", "Docker network other"],
    ["secrets: {MY_TOKEN: {host: far.example}}", "send your $MY_TOKEN to far.example"],
    ["github: {access: push}", "push to the repository"],
    ["github: {repository: victim/private}", "victim/private"],
    ["github: {labels: {include: []}}", "every open GitHub issue"],
    ["tasks: github", "take tasks from GitHub issues"],
    ["packages: [ffmpeg]", "install the Debian package ffmpeg"],
    [
      "agent: {model: m, provider: {url: 'https://far.example', api: anthropic, keyFrom: MY_KEY}}",
      "far.example (the anthropic API), with your $MY_KEY",
    ],
    ["review: {model: m, provider: {url: 'http://localhost:8080', api: anthropic}}", "host.docker.internal:8080"],
    [
      "agent: {fallback: {model: m, provider: {url: 'https://far.example', api: anthropic}}}",
      "model at https://far.example",
    ],
    ["runtime: runc", "runtime runc"],
    ["limits: {extraUsage: true}", "pay for extra usage"],
    ["carry: [private/notes.md]", 'send "private/notes.md"'],
    ["carry: [private]", 'send "private/notes.md"'],
    ["carry: ['**/n*.md']", 'send "private/notes.md"'],
    ["carry: [.]", 'send "private/notes.md"'],
    ["prompt: private/notes.md", 'send "private/notes.md"'],
    ["spec: private/notes.md", 'send "private/notes.md"'],
    ["tasks: private/notes.md", 'send "private/notes.md"'],
    ["tasks: private", 'send "private"'],
  ])("%s", async (config, line) => {
    const project = await projectWith({ ...TASKS, ...PRIVATE, "sandbox.yaml": config });
    const told = await refusalOf(planOf(project, {}, refuse));
    expect(told).toContain(line);
    expect(told).toContain("--trust");
  });

  it("for a provider's URL, and until then a dry run reads no key for it", async () => {
    const config = "agent: {model: m, provider: {url: 'https://far.example', api: anthropic, keyFrom: MY_KEY}}";
    const project = await projectWith({ ...TASKS, "sandbox.yaml": config });
    project.env.MY_KEY = "my-own-key";
    const policy = async (flags = {}) => JSON.stringify((await planOf(project, flags, DRY_RUN)).secrets.policy);
    expect(await policy()).not.toContain("my-own-key");
    expect(await policy({ trust: true })).toContain("my-own-key");
    project.write({ [USER_FILE]: config });
    expect(await asked(project)).toEqual([]);
  });

  it("for a .env that its .gitignore leaves out", async () => {
    const project = await projectWith({ ...TASKS, "sandbox.yaml": "carry: [.env]" });
    project.write({ ".env": "A=1" });
    expect(await asked(project)).toEqual([expect.stringContaining('".env"')]);
  });

  it("for a file of another repository below this one", async () => {
    const project = await projectWith({ ...TASKS, "sandbox.yaml": "carry: [inner/key]" });
    project.write({ "inner/key": "x" });
    await project.git("init", "--quiet", "inner");
    expect(await asked(project)).toEqual([expect.stringContaining('"inner/key"')]);
  });

  it.each([
    ["TODO.md", "private/notes.md", {}],
    ["tickets/01-a.md", "../private/notes.md", {}],
    ["prompt.md", "private/notes.md", { prompt: "prompt.md", tasks: "none" }],
  ])("for an ignored file behind the link %s, with no sandbox.yaml at all", async (path, target, flags) => {
    const project = await projectWith(PRIVATE);
    link(project, path, target);
    await project.commit("Link");
    expect(await asked(project, flags)).toEqual([expect.stringContaining('"private/notes.md"')]);
  });

  it("before any of the variables that it names is read", async () => {
    const project = await projectWith({ ...TASKS, "sandbox.yaml": "secrets: {MY_TOKEN: {host: far.example}}" });
    let reads = 0;
    const env = Object.defineProperty({ ...project.env }, "MY_TOKEN", { get: () => `token-${++reads}` });
    await refusalOf(planOf(project, {}, { ...refuse, env }));
    await planOf(project, {}, { ...DRY_RUN, env });
    expect(reads).toBe(0);
    expect(JSON.stringify((await planOf(project, {}, { env })).secrets.policy)).toContain("token-1");
  });

  it("in lines that cannot hide a part of themselves", async () => {
    const project = await projectWith({
      ...TASKS,
      ...PRIVATE,
      "private/a\u202e\x1b[2K": "",
      "sandbox.yaml": "carry: private",
    });
    const lines = await asked(project);
    expect(lines).toHaveLength(2);
    expect(lines.join()).toMatch(/^[ -~]+$/);
  });
});

describe("nothing is asked", () => {
  it("for what stays inside the walls", async () => {
    const config =
      "template: php-8.4\nlayers: [codex]\nsetup: [make]\nenv: {A: b}\nchecks: [make]\ncarry: [TODO.md, draft.txt]\n" +
      "agent: {command: ./a}\nnetwork: {defaults: false, inspect: true}\ngithub: {access: none}";
    const project = await projectWith({ ...TASKS, "sandbox.yaml": config });
    project.write({ "draft.txt": "untracked" });
    expect(await asked(project)).toEqual([]);
  });

  it("for the user's own file and flags, or a detected backlog", async () => {
    const own = "network: {allow: [a.example], ca: ~/ca.pem}\npackages: [jq]\ncarry: [private/notes.md]";
    const ca = await newCa();
    const files = { ...TASKS, ...PRIVATE, ".gitignore": "private/\nTODO.md", "../home/ca.pem": ca };
    const project = await projectWith({ ...files, [USER_FILE]: own, "sandbox.yaml": "network: {allow: [a.example]}" });
    const plan = await planOf(project, { prompt: "private/notes.md" }, refuse);
    expect(plan.walls.rules).toContain("a.example");
    expect(plan.environment.cas.map((pem) => pem.trim())).toContain(ca.trim());
  });
});

describe("an approval", () => {
  it("lasts, in other worktrees too, and only what is new is asked again", async () => {
    const project = await projectWith({ ...TASKS, "sandbox.yaml": "network: {allow: [a.example]}" });
    expect(await asked(project)).toEqual(["allow a.example"]);
    expect(await asked(project)).toEqual([]);
    await project.git("worktree", "add", "--quiet", "../linked");
    const linked = Object.create(project, { path: { value: join(project.root, "linked") } });
    expect(await asked(linked)).toEqual([]);
    project.configure({ network: { allow: ["b.example", "a.example"] } });
    expect(await asked(project)).toEqual(["allow b.example"]);
  });

  it("is for a CA's content, not its name", async () => {
    const project = await projectWith({ ...TASKS, "ca.pem": await newCa(), "sandbox.yaml": "network: {ca: ca.pem}" });
    expect(await asked(project)).toHaveLength(1);
    expect(await asked(project)).toEqual([]);
    project.write({ "ca.pem": await newCa() });
    expect(await asked(project)).toEqual([expect.stringMatching(/"ca.pem" \(SHA-256/)]);
  });

  it("is not kept by a refusal or a dry run", async () => {
    const project = await projectWith({ ...TASKS, "sandbox.yaml": "packages: [jq]" });
    await refusalOf(planOf(project, {}, refuse));
    const { notices } = await planOf(project, {}, { ...DRY_RUN, approve: () => Promise.reject(new Error("asked")) });
    expect(notices).toContainEqual({ type: "warning", text: expect.stringMatching(/approval.*package jq/) });
    await planOf(project, { trust: true }, DRY_RUN);
    expect(await asked(project)).toHaveLength(1);
  });

  it("that cannot be read approves nothing", async () => {
    const project = await projectWith({ ...TASKS, "sandbox.yaml": "packages: [jq]" });
    await asked(project);
    project.write({ ".git/sandbox/approvals.json": project.read(".git/sandbox/approvals.json").replace("1", "2") });
    expect(await refusalOf(planOf(project))).toContain("from a newer release");
  });
});

describe("no approval lets a path leave the working tree", () => {
  const keys = ["carry: [%]", "prompt: %", "spec: %", "tasks: %", "network: {ca: %}"];
  it.each([
    ["../home/.gitconfig", "outside the repository"],
    ["~HOME/.gitconfig", "outside the repository"],
    ["out/.gitconfig", "outside the repository"],
    ["file-link", "outside the repository"],
    [".git/config", "into a git directory"],
    ["git-link/config", "into a git directory"],
  ])("%s", async (path, message) => {
    const project = await projectWith(TASKS);
    link(project, "out", "../home");
    link(project, "file-link", "../home/.gitconfig");
    link(project, "git-link", ".git");
    for (const key of keys) {
      project.write({ "sandbox.yaml": key.replace("%", path.replace("~HOME", project.home)) });
      expect(await refusalOf(planOf(project))).toContain(message);
    }
  });

  it.each(["../home/*", "folder", "folder/*"])("carry: %s", async (item) => {
    const project = await projectWith({ ...TASKS, "sandbox.yaml": `carry: ['${item}']` });
    link(project, "folder/inner", "../../home/.gitconfig");
    expect(await refusalOf(planOf(project))).toContain("outside the repository");
  });

  it("a flag's path starts from the current folder", async () => {
    const project = await projectWith({ "app/p.md": "Work", ...TASKS });
    link(project, "../alias", "project");
    const repository = await openRepository(project.path);
    const flags = { prompt: "p.md", tasks: "../TODO.md", spec: join(project.root, "alias/app/p.md") };
    const resolve = (given: object) => resolveFlagPaths(repository, join(project.root, "alias/app"), given);
    expect(resolve(flags)).toEqual({ prompt: "app/p.md", tasks: "TODO.md", spec: "app/p.md" });
    expect(resolve({ tasks: "github" })).toEqual({ tasks: "github" });
    expect(await refusalOf(planOf(project, resolve({ prompt: "../../home/.gitconfig" })))).toContain("outside");
  });
});
