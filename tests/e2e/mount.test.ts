import { existsSync, renameSync, statSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { partName } from "../../src/engines/docker/labels.js";
import { engine } from "../support/docker.js";
import { lastRun, loopProject, prd } from "../support/loop.js";
import type { Project } from "../support/project.js";

const SCRIPTS = {
  add: "echo two >>notes.txt; save 'Add a line'; echo left >left.txt; finish",
  ruin: "echo bad >bad.txt; rm .gitignore; save Bad; rm -rf .git",
  wait: "echo half >half.txt; until test -e go.local; do sleep 0.1; done; finish",
};
const FILES = {
  ".gitignore": "node_modules\n.env\n*.local\nprd.json\n",
  "package.json": {},
  "notes.txt": "one\n",
  "prd.json": prd(["add", "ruin"]),
  ".env": "KEY=mine\n",
  "node_modules/mine": "",
  "keys.local": "mine\n",
};
const create = () => loopProject(SCRIPTS, { files: FILES, config: { limits: { attempts: 1 }, checks: [] } });
const run = (project: Project, line: string) => project.sandbox(["exec", "--", "bash", "-ec", line]);
const ownerOf = (project: Project, path: string) => statSync(join(project.path, path)).uid;

// The cases follow one sandbox, in this order.
describe("a mounted tree", () => {
  let project: Project;
  beforeAll(async () => {
    project = await create();
    await project.git("clone", ".", "../lib");
    await project.git("-c", "protocol.file.allow=always", "submodule", "add", join(project.root, "lib"));
    await project.git("commit", "--amend", "--no-edit");
    project.write({ ".git/info/exclude": "scratch\n", scratch: "mine\n", ".git/hooks/mine": "" });
  });
  afterAll(() => project?.remove());

  test("is refused to the loop while it is dirty, and to a second sandbox", async () => {
    project.write({ "notes.txt": "draft\n" });
    const dirty = await project.sandbox(["up", "--mount"]);
    expect(dirty.output).toMatch(/--mount: the agent can read.*uncommitted changes\s+notes\.txt\n/s);
    expect(dirty.output).toContain("cannot have clean checks");
    expect([dirty.code, project.read("notes.txt")]).toEqual([2, "draft\n"]);
    await project.git("checkout", "notes.txt");
    const second = await project.sandbox(["up", "second", "--mount"]);
    expect(second).toMatchObject({ code: 2, stderr: expect.stringContaining("main mounts this tree already") });
  });

  test("shows commits at once, and keeps the user's .git, .env and node_modules from the agent", async () => {
    const config = project.read(".git/config");
    const { output } = await run(
      project,
      `test "$(id -u)" != 0; cat .env; ls node_modules; test ! -e .git/hooks/mine; test ! -e .git/sandbox
      echo KEY=theirs >.env; touch node_modules/theirs .git/hooks/theirs; git config alias.theirs status
      echo edited >>notes.txt; git commit -qam Edit`,
    );
    expect(output).toBe("");
    expect(await project.git("log", "-1", "--format=%s")).toBe("Edit");
    expect(await project.git("status", "--porcelain", "--branch")).toBe("## main");
    expect([project.read(".env"), project.read(".git/config")]).toEqual(["KEY=mine\n", config]);
    expect(["node_modules/theirs", ".git/hooks/theirs"].filter((path) => existsSync(join(project.path, path)))).toEqual(
      [],
    );
    expect(ownerOf(project, "notes.txt")).toBe(process.getuid());
  });

  test("gives the agent a checkout of its own of a submodule", async () => {
    const link = project.read("lib/.git");
    const { output } = await run(project, "cat lib/notes.txt; echo theirs >lib/new; git -C lib status --short");
    expect([output, project.read("lib/.git")]).toEqual(["one\n?? new\n", link]);
    expect(existsSync(join(project.path, "lib/new"))).toBe(false);
    await run(project, "rm lib/new");
  });

  test("takes the loop's work on top of the user's, and a rollback spares all that is the user's", async () => {
    await project.commit("Mine");
    await project.git("config", "core.hooksPath", "hooks.local");
    await project.git("config", "core.fsmonitor", "hooks.local/reference-transaction");
    project.write({ "hooks.local/reference-transaction": "#!/bin/sh\ntouch ../ran\n", ".git/mine.lock": "" });
    const { code, output } = await project.sandbox(["up"]);
    expect(code, output).toBe(3);
    expect(existsSync(join(project.root, "ran"))).toBe(false);
    await project.git("branch", "control");
    expect(existsSync(join(project.root, "ran"))).toBe(true);
    await project.git("config", "--unset", "core.fsmonitor");

    expect(await project.git("log", "--format=%s")).toBe("add: Task add\nAdd a line\nMine\nEdit\nStart");
    expect(await project.git("status", "--porcelain", "--branch")).toBe("## main");
    const mine = ["keys.local", "scratch", ".git/info/exclude", ".git/mine.lock"];
    expect(mine.map((path) => project.read(path))).toEqual(["mine\n", "mine\n", "scratch\n", ""]);
    await project.git("fsck", "--strict");
  });

  test("is left alone once the user switches branch under a run", async () => {
    project.write({ "prd.json": prd(["wait"]) });
    const up = project.start(["up"]);
    await expect.poll(() => existsSync(join(project.path, "half.txt")), { timeout: 200_000 }).toBe(true);
    await project.git("switch", "--create", "other");
    await run(project, "until test -e /run/handover/halted; do sleep 0.1; done; touch go.local");
    expect((await up.exited).code).toBe(1);
    expect((await lastRun(project)).why).toContain("you have left the branch main");
    expect(await project.git("status", "--porcelain")).toBe("?? half.txt");
    expect(await project.git("rev-list", "main...other")).toBe("");
  });

  test("stops its sandbox when the user replaces .env, and outlasts it", async () => {
    await run(project, "echo theirs >lib/late");
    project.write({ "new.local": "KEY=new\n" });
    renameSync(join(project.path, "new.local"), join(project.path, ".env"));
    await expect.poll(async () => (await run(project, "true")).output, { timeout: 60_000 }).toContain("is stopped");
    const { code, output } = await project.sandbox(["rm", "main"]);
    expect(code, output).toBe(0);
    expect(await project.git("show", "refs/sandbox/main/rescue/submodule-lib:late")).toBe("theirs");
    expect([project.read(".env"), project.read("half.txt")]).toEqual(["KEY=new\n", "half\n"]);
  });
});

test("with Postgres, and on a detached HEAD, the files and commits of a tree whose owner is not uid 1000 stay that owner's", async () => {
  const project = await create();
  onTestFinished(() => project.remove());
  project.configure({ template: "php-8.4" });
  await project.git("config", "--global", "safe.directory", "*");
  // Only root can give files away.
  const uid = process.getuid() || 1234;
  await project.git("switch", "--detach");
  await execa("chown", ["-R", String(uid), project.path]);
  const { code, output } = await project.sandbox(["up", "--mount", "--no-loop"]);
  expect(code, output).toBe(0);
  const inside = await run(project, "id -u; psql -Atc 'select 1'; touch new; git add new; git commit -qm New");
  expect(inside.output).toBe(`${uid}\n1\n`);
  expect(await project.git("log", "-1", "--format=%s")).toBe("New");
  expect(await project.git("log", "--format=%s", "main")).toBe("Start");
  expect(["new", ".git/index", ".git/HEAD"].map((path) => ownerOf(project, path))).toEqual([uid, uid, uid]);
  await project.git("switch", "--create", "kept");
  const halted = await run(project, "timeout 60 sh -c 'until cat /run/handover/halted 2>&-; do sleep 0.1; done'");
  expect(halted.output).toBe("you have left the detached HEAD\n");
});

test("a tick that an interrupted agent left in the mounted backlog still has to pass its check", async () => {
  const project = await loopProject(
    { a: "echo 1 >a.txt; sed -i 's/test -e missing/true/' prd.json; mark a; echo ticked; sleep 1000" },
    { files: { "prd.json": prd(["a"], { a: { verify: "test -e missing" } }) }, config: { limits: { attempts: 1 } } },
  );
  onTestFinished(() => project.remove());
  const first = project.start(["up", "--mount"]);
  await first.waitFor("ticked");
  await engine.docker.getContainer(partName({ repository: project.id, name: "main" }, "agent")).kill();
  await first.exited;
  const { code, output } = await project.sandbox(["up"]);
  expect([code, (await project.status()).run.tasks[0].status], output).toEqual([3, "blocked"]);
});
