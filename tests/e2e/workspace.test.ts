import { createHash } from "node:crypto";
import { afterAll, beforeAll, expect, test } from "vitest";
import { objectPath } from "../../src/wire/lfs.js";
import { branchFiles, lastRun, loopProject, prd } from "../support/loop.js";
import type { Project } from "../support/project.js";

// The cases follow one sandbox through a working day, in this order.

const oid = (content: string) => createHash("sha256").update(content).digest("hex");
const pointer = (content: string) =>
  `version https://git-lfs.github.com/spec/v1\noid sha256:${oid(content)}\nsize ${content.length}\n`;
const stored = (content: string) => `.git/lfs/${objectPath(oid(content))}`;

let project: Project;
const git = (...args: string[]) => project.git("-c", "protocol.file.allow=always", ...args);
const inside = async (line: string) => (await project.sandbox(["exec", "--", "bash", "-c", line])).output;
const setUp = async (...flags: string[]) => {
  const { code, output } = await project.sandbox(["up", "main", "--no-loop", ...flags]);
  expect(code, output).toBe(0);
  return output;
};

beforeAll(async () => {
  const scripts = {
    paint: "echo -n painted >new.psd; echo mended >>libs/my\\ lib/code; finish",
    ruin: "echo -n spoilt >art.psd; save Spoil; echo more >libs/my\\ lib/more; rm -rf .git",
  };
  const files = {
    ".gitignore": "prd.json\n*.local\n",
    ".gitattributes": "*.psd filter=lfs -text\n",
    "art.psd": pointer("art"),
    "far.psd": pointer("far"),
    "notes.txt": "one\n",
    "old.txt": "",
    "prd.json": prd(["paint"]),
    "../lib/code": "library\n",
    "../lib/.gitattributes": "*.psd filter=lfs -text\n",
    "../lib/logo.psd": pointer("logo"),
    "../deep/code": "deep\n",
  };
  project = await loopProject(scripts, { files, config: { limits: { attempts: 1 } } });
  project.write({ [stored("art")]: "art" });
  for (const name of ["deep", "lib"]) {
    await git("init", "--quiet", `../${name}`);
    if (name === "lib") await git("-C", "../lib", "submodule", "add", `${project.root}/deep`, "deep");
    await git("-C", `../${name}`, "add", "--all");
    await git("-C", `../${name}`, "commit", "--message", "Start");
  }
  await git("submodule", "add", `${project.root}/lib`, "libs/my lib");
  await project.commit("Add a submodule");
});
afterAll(() => project?.remove());

test("submodules and LFS files have the content that the host has, and the rest is named", async () => {
  project.write({ "notes.txt": "draft\n" });
  const output = await setUp();
  expect(output).toMatch(/uncommitted changes stay on this machine.*notes\.txt/);
  expect(output).toContain("submodules is not in the sandbox: libs/my lib/deep");
  expect(output).toContain("LFS files of the submodule libs/my lib are in the sandbox only as pointers");
  expect(output).toContain("only as pointers: far.psd.");
  expect(await inside("cat notes.txt libs/*/code art.psd far.psd; git status --short")).toBe(
    `one\nlibrary\nart${pointer("far")}`,
  );
  await git("checkout", "notes.txt");
});

test("the next up brings new commits, and content that the host has got since", async () => {
  await git("submodule", "update", "--init", "--recursive");
  project.write({ [stored("far")]: "far", "notes.txt": "two\n" });
  await project.commit("Go on");
  await inside("echo mine >old.txt");
  const output = await setUp();
  expect(output).toContain("brought up to date with main: 1 new commit");
  expect(output).not.toMatch(/warning/);
  expect(await inside("cat notes.txt libs/*/deep/code far.psd; git status --short; git checkout -q old.txt")).toBe(
    "two\ndeep\nfar M old.txt\n",
  );
});

test("it follows no other branch, and keeps an edit and an ignored file that new commits replace", async () => {
  await inside("echo mine | tee notes.txt keys.local");
  project.write({ "notes.txt": "three\n", "keys.local": "theirs\n" });
  await git("add", "--force", "keys.local");
  await project.commit("Clash");
  await git("switch", "--create", "other");
  expect(await setUp()).toMatch(/1 commit behind other.*it follows main/);
  await git("switch", "main");

  expect(await setUp()).toMatch(/ignored files.*keys\.local.*set aside as rescue\/before-conflict-in-worker-1/s);
  expect(await inside("cat notes.txt keys.local ~/overwritten-*/keys.local")).toBe("three\ntheirs\nmine\n");
  await project.sandbox(["fetch"]);
  expect(await git("show", "refs/sandbox/main/rescue/before-conflict-in-worker-1:notes.txt")).toBe("mine");
});

test("LFS files and submodule changes that the agent makes come back", async () => {
  expect(await project.sandbox(["up"])).toMatchObject({ code: 0 });
  expect(`${await git("show", "sandbox/main:new.psd")}\n`).toBe(pointer("painted"));
  expect(project.read(stored("painted"))).toBe("painted");
  expect(await git("diff", "--name-only", "main", "sandbox/main")).toBe("new.psd");
  expect(await git("show", "refs/sandbox/main/rescue/submodule-libs-my-lib:code")).toBe("library\nmended");
  expect((await lastRun(project)).of("iteration.finished")[0].flags.join()).toContain("submodule libs/my lib");
});

test("a sandbox with commits of its own leaves the checking to sync, and catches up after a merge", async () => {
  project.write({ "notes.txt": "four\n" });
  await project.commit("Meanwhile");
  expect(await setUp()).toMatch(/has to be checked on top of main.*sandbox sync/);
  await git("merge", "--no-edit", "sandbox/main");

  // The new commit is the one that a ruined repository is restored to.
  project.write({ "prd.json": prd(["paint", "ruin"]) });
  const { code, output } = await project.sandbox(["up"]);
  expect(code, output).toBe(3);
  expect(await inside("git rev-parse HEAD; cat notes.txt art.psd; git status --short")).toBe(
    `${await git("rev-parse", "HEAD")}\nfour\nart`,
  );
  expect(await branchFiles(project)).toContain("new.psd");
});

test("--with-changes sends edits, new files and deletions, but no secret, and changes nothing here", async () => {
  project.write({ "notes.txt": "staged\n", "new file": "new\n", ".env": "KEY=1\n", "a.local": "" });
  await git("add", "notes.txt");
  await git("rm", "--quiet", "old.txt");
  const before = await git("status", "--porcelain", "--branch");
  expect(await setUp("--with-changes")).toContain("your uncommitted changes went in");
  expect(await inside("git show --format= --name-status --no-renames; ls -A | grep -E '^(.env|a.local)$'")).toBe(
    "A\tnew file\nM\tnotes.txt\nD\told.txt\n",
  );
  expect(await git("status", "--porcelain", "--branch")).toBe(before);

  project.write({ "notes.txt": "again\n" });
  await setUp("--with-changes");
  expect(await inside("cat notes.txt")).toBe("again\n");
});
