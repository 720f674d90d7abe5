import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { lastRun, loopProject, prd } from "../../support/loop.js";
import type { Project } from "../../support/project.js";
import { run } from "../cli/project.js";

// In each group, the cases follow one sandbox in this order.

/** With these, each dry run of a merge makes the same commit. */
const SAME_DATES = { GIT_AUTHOR_DATE: "2026-01-01T00:00Z", GIT_COMMITTER_DATE: "2026-01-01T00:00Z" };

let project: Project;
const git = (...args: string[]) => project.git(...args);
const waitAt = (name: string) => `echo "At ${name}"; until test -f ~/${name}; do sleep 0.1; done`;
const release = (name: string) => run(project, ["exec", "--", "touch", `/home/agent/${name}`]);

async function commit(files: Record<string, string | object>) {
  project.write(files);
  await project.commit(`Write ${Object.keys(files)}`);
  return git("rev-parse", "HEAD");
}

describe("during a run", () => {
  let up: ReturnType<Project["start"]>;
  const noLongerHas = (commit: string) => up.waitFor(`main no longer has ${commit.slice(0, 7)}`);

  beforeAll(async () => {
    const scripts = {
      a: "echo a >a.txt; finish",
      slow: `${waitAt("slow")}; echo slow >slow.txt; finish`,
      unwanted: "echo 1 >unwanted.txt; finish",
      added: "cp SPEC.md added.txt; finish",
      "sandbox-sync": `${waitAt("sync")}; echo both >a.txt; finish`,
    };
    project = await loopProject(scripts, {
      files: { "prd.json": prd(["a", "slow", "unwanted"]), "SPEC.md": "old\n", ".gitignore": "rows\n" },
      // Like a suite that needs an empty database, this check passes only once after each setup.
      config: { spec: "SPEC.md", checks: ["mkdir rows"] },
    });
    up = project.start(["up", "--trust"]);
    await up.waitFor("At slow");
  });
  afterAll(() => project?.remove());

  test("a commit that has just been checked is set up again for the next checks", async () => {
    const verify = () => project.sandbox(["merge", "--verify", "--dry-run"], { env: SAME_DATES });
    for (const { code, output } of [await verify(), await verify()]) expect(code, output).toBe(0);
  });

  test("a committed edit of the backlog reaches the run", async () => {
    await commit({ "prd.json": prd(["a", "slow", "added"]), "SPEC.md": "new\n" });
    await up.waitFor("the backlog has changed (new: added; deleted: unwanted)");
  });

  test("a commit that is reset away while its sync waits for an agent is not brought in", async () => {
    const dropped = await commit({ "a.txt": "mine\n", "first.txt": "password\n" });
    await up.waitFor("conflicts with its work");
    await git("reset", "--hard", "HEAD~1");
    await noLongerHas(dropped);
  });

  test("nor is one that is amended while an agent resolves it, and the amended one is", async () => {
    const dropped = await commit({ "a.txt": "mine\n", "second.txt": "password\n" });
    await up.waitFor(new RegExp(`at ${dropped.slice(0, 7)}.*conflicts with its work`, "s"));
    await release("slow");
    await up.waitFor("At sync");
    await git("rm", "second.txt");
    await git("commit", "--amend", "--no-edit");
    await noLongerHas(dropped);
    await release("sync");

    const { code, output } = await up.exited;
    expect(code, output).toBe(0);
    expect((await lastRun(project)).results("sandbox-sync")).toEqual(["void", "done"]);
    expect(await git("rev-list", "main", "^sandbox/main")).toBe("");
    expect(await git("log", "--patch", "sandbox/main")).not.toContain("password");
  });

  test("the later tasks have undone neither the edit of the backlog nor that of the specification", async () => {
    await run(project, "merge");
    expect(["SPEC.md", "added.txt", "a.txt"].map((file) => project.read(file))).toEqual(["new\n", "new\n", "both\n"]);
    expect(JSON.parse(project.read("prd.json")).userStories.map(({ id, passes }) => [id, passes])).toEqual([
      ["a", true],
      ["slow", true],
      ["added", true],
    ]);
  });

  test("where that merge is undone after a sync, no task is ticked without its work, and prune spares the sandbox", async () => {
    const before = await git("rev-parse", "ORIG_HEAD");
    await commit({ "later.txt": "later\n" });
    await run(project, "sync");
    await git("reset", "--hard", before);
    expect((await run(project, "merge", 1)).stderr).toMatch(/this branch lacks it.*git merge sandbox\/main/s);
    expect(await git("status", "--porcelain")).toBe("");
    expect((await project.json("prune", "--dry-run")).spared).toMatchObject([
      { why: expect.stringContaining("none of your branches") },
    ]);
  });
});

describe("after a run", () => {
  beforeAll(async () => {
    const writes = Object.fromEntries([..."abcde"].map((id) => [id, `echo ${id} >src/${id}; finish`]));
    const scripts = {
      ...writes,
      removes: "echo 1 >removes.txt; if ((n == 1)); then rm src/needed; else git checkout HEAD~2 src; fi; finish",
      "sandbox-sync": "echo both | tee src/b src/d; finish",
    };
    project = await loopProject(scripts, {
      files: { "prd.json": prd([..."abcde", "removes"]), "src/needed": "", ".gitignore": "dist\n" },
      config: {
        setup: ["mkdir -p dist && cp src/* dist/"],
        checks: ["test -e dist/needed && if test -e dist/c; then test -e dist/a; fi"],
      },
    });
    await run(project, "up --trust");
  });
  afterAll(() => project?.remove());

  test("what setup built from an earlier commit has not stood in for a deleted source", async () => {
    expect((await lastRun(project)).results("removes")).toEqual(["failed", "done"]);
  });

  test("where a rejection is red, only the task that needs the rejected one goes with it", async () => {
    expect((await run(project, "reject a --why Wrong", 1)).stderr).toContain("To take back c too");
    expect((await project.json("reject", "a", "--why", "Wrong", "--with-dependants")).tasks).toEqual(["a", "c"]);
  });

  test("tasks whose conflicts a sync has put into one commit are only rejected together", async () => {
    project.write({ "src/b": "mine\n", "src/d": "mine\n" });
    await git("add", "--all");
    await git("commit", "--amend", "--no-edit");
    await run(project, "up");
    expect((await run(project, "reject b --why Wrong", 1)).stderr).toMatch(/into one commit.*take back d too/s);
    expect(await git("show", "sandbox/main:src/d")).toBe("both");
  });
});
