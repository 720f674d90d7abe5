import { mkdirSync, readdirSync, renameSync } from "node:fs";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { execa } from "execa";
import { describe, expect, it } from "vitest";
import { findTracker } from "../../../src/config/backlog-tracker.js";
import { checkName, defaultName } from "../../../src/controller/sandbox/name.js";
import { packHistory } from "../../../src/git/pack.js";
import { openRepository } from "../../../src/git/repository.js";
import { projectWith, refusalOf } from "../config/planning.js";

describe("a repository", () => {
  it("has one id from a subfolder, a linked worktree and after a move", async () => {
    const project = await projectWith({ "a b/c": "" });
    const first = await openRepository(join(project.path, "a b"));
    expect(first).toMatchObject({ root: project.path, branch: "main", id: expect.stringMatching(/^[0-9a-f]{12}$/) });
    await project.git("worktree", "add", "--quiet", "--detach", "../linked tree");
    const root = join(project.root, "linked tree");
    expect(await openRepository(root)).toEqual({ ...first, root, branch: undefined });
    renameSync(project.path, join(project.root, "moved"));
    expect((await openRepository(join(project.root, "moved"))).id).toBe(first.id);
  });

  it("gets one id when several commands start at once", async () => {
    const project = await projectWith();
    const opened = await Promise.all(Array.from({ length: 8 }, () => openRepository(project.path)));
    expect(new Set(opened.map(({ id }) => id))).toEqual(new Set([project.id]));
    expect(readdirSync(join(project.path, ".git/sandbox"))).toEqual(["id"]);
  });

  it("is needed", async () => {
    expect(await refusalOf(openRepository((await projectWith()).home))).toContain("is not in a git repository");
  });

  it("is known to GitHub by origin first", async () => {
    const project = await projectWith();
    await project.git("remote", "add", "fork", "https://github.com/me/app");
    await project.git("remote", "add", "origin", "git@github.com:acme/app.git");
    const repository = await openRepository(project.path);
    expect((await findTracker("github", repository, {}, project.env)).repository).toBe("acme/app");
  });
});

describe("names", () => {
  it("keep branches apart that differ only in lost characters", () => {
    const long = "x".repeat(200);
    const branches = [
      "feat-a-b",
      "feat/a-b",
      "feat/a/b",
      "Feat-A-B",
      "feat_a_b",
      "功能",
      "修复",
      `${long}1`,
      `${long}2`,
    ];
    const names = branches.map((branch) => checkName(defaultName({ branch })));
    expect(new Set(names).size).toBe(branches.length);
    expect(names.slice(0, 2)).toEqual(["feat-a-b", expect.stringMatching(/^feat-a-b-[0-9a-f]{6}$/)]);
  });

  it("on a detached HEAD, and on a sandbox's own branch", () => {
    expect([undefined, "sandbox/night"].map((branch) => defaultName({ branch }))).toEqual(["detached", "night"]);
  });

  it.each(["", "Main", "a/b", "a_b", "-a", "..", "a\n", "x".repeat(61)])("%j is refused", (name) => {
    expect(() => checkName(name)).toThrow("cannot be a sandbox's name");
  });
});

describe("what is sent", () => {
  it("is HEAD's history and no other branch, from a shallow clone too", async () => {
    const project = await projectWith({ a: "1" });
    await project.commit("Second");
    await project.commit("Third");
    await project.git("clone", "--quiet", "--depth=2", `file://${project.path}`, "../shallow");
    const inClone = (...args: string[]) => project.git("-C", "../shallow", ...args);
    const other = await inClone("commit-tree", "HEAD^{tree}", "-m", "Private");
    await inClone("branch", "private", other);

    const head = await inClone("rev-parse", "HEAD");
    const { shallow, stream: pack, done } = await packHistory({ root: join(project.root, "shallow") }, head);
    // The receiver may be slow to start reading.
    await new Promise((resolve) => setTimeout(resolve, 200));
    const input = await buffer(pack);
    await done;
    const cwd = join(project.root, "received");
    mkdirSync(cwd);
    await project.git("-C", cwd, "init", "--quiet");
    project.write({ "../received/.git/shallow": `${shallow.join("\n")}\n` });
    await execa("git", ["index-pack", "--stdin"], { cwd, input });
    expect(await project.git("-C", cwd, "log", "--format=%s", head)).toBe("Third\nSecond");
    await expect(project.git("-C", cwd, "cat-file", "-e", other)).rejects.toThrow();
  });
});
