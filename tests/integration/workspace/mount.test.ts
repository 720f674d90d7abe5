import { existsSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { checkLocal } from "../../../src/controller/sandbox/mount/mount.js";
import {
  checkMountable,
  ignoredHere,
  preparePrivatePaths,
  removePrivatePaths,
} from "../../../src/controller/sandbox/mount/tree.js";
import { openRepository } from "../../../src/git/repository.js";
import { listSubmodules } from "../../../src/git/submodules.js";
import { uncommittedPaths } from "../../../src/git/uncommitted.js";
import { Project } from "../../support/project.js";

async function create(files = {}) {
  const project = await Project.create({ files: { a: "", ...files } });
  onTestFinished(() => project.remove());
  return project;
}

test.each([
  ["a linked worktree", ["worktree", "add", "../linked"], "../linked"],
  ["part of your git config", ["config", "include.path", "../team.gitconfig"], "."],
])("--mount refuses %s", async (what, change, cwd) => {
  const project = await create();
  await checkMountable(await openRepository(project.path));
  await project.git(...change);
  await expect(checkMountable(await openRepository(join(project.path, cwd)))).rejects.toThrow(what);
});

test("--mount refuses an engine on another machine", () => {
  expect(() => checkLocal({ isLocal: false, address: "ssh://build.example" })).toThrow("ssh://build.example");
});

test("a submodule is covered even after a commit drops it, and no repository in the tree is entered", async () => {
  const project = await create();
  await project.git("clone", ".", "lib");
  await project.git("submodule", "add", "./lib");
  await project.commit("Add a submodule");
  const repository = await openRepository(project.path);
  const entered = async () => (await listSubmodules(repository, "HEAD")).map(({ root }) => root);
  expect(await entered()).toEqual([join(project.path, "lib")]);
  await expect(checkMountable(repository)).rejects.toThrow("outside your .git: lib");
  expect(await preparePrivatePaths(repository, "main")).toMatchObject({ folders: [], submodules: ["lib"] });
  expect(await entered()).toEqual([undefined]);

  await project.git("submodule", "absorbgitdirs");
  await checkMountable(repository);
  expect(await entered()).toEqual([join(project.path, ".git/modules/lib")]);
  project.write({ "lib/.git": "gitdir: ../.git/modules/..\n" });
  expect(await entered()).toEqual([undefined]);

  await project.git("update-index", "--force-remove", "lib");
  await project.git("commit", "--message", "Drop it");
  expect(await preparePrivatePaths(repository, "main")).toMatchObject({ folders: ["lib"], submodules: [] });
});

test("untracked dependencies and .env are covered, never through a link, and the empty .env goes again", async () => {
  const project = await create({ "web/package.json": {}, "composer.json": {}, "vendor/kept": "" });
  project.write({ "package.json": {} });
  const repository = await openRepository(project.path);
  expect(await preparePrivatePaths(repository, "main")).toEqual({
    folders: ["web/node_modules", "node_modules"],
    submodules: [],
    env: expect.any(String),
  });
  expect(project.read(".env")).toBe("");
  await removePrivatePaths(repository, "main");
  expect(existsSync(join(project.path, ".env"))).toBe(false);

  symlinkSync("../elsewhere", join(project.path, ".env"));
  await expect(preparePrivatePaths(repository, "main")).rejects.toThrow("symbolic link");
  expect(existsSync(join(project.root, "elsewhere"))).toBe(false);
});

test("a folder that merely holds ignored files stays open to the agent's commits", async () => {
  const project = await create({ ".gitignore": "*.log\nbuild/\n", "logs/a.log": "", "build/out": "" });
  expect((await ignoredHere(await openRepository(project.path))).ignored).toEqual(["build/", "logs/a.log"]);
});

test("listing the uncommitted changes runs no filter that is kept in the tree", async () => {
  const project = await create({ a: "1", ".gitattributes": "a filter=tidy\n", tidy: "#!/bin/sh\ntouch ../ran; cat\n" });
  await project.git("config", "filter.tidy.clean", "./tidy");
  await project.git("config", "filter.tidy.required", "true");
  project.write({ a: "2" });
  expect(await uncommittedPaths(await openRepository(project.path))).toEqual(["a"]);
  expect(existsSync(join(project.root, "ran"))).toBe(false);
  await project.git("status");
  expect(existsSync(join(project.root, "ran"))).toBe(true);
});

test("a cover is not lifted by a commit of what it covers", async () => {
  const project = await create({ "package.json": {} });
  const repository = await openRepository(project.path);
  const before = await preparePrivatePaths(repository, "main");
  project.write({ ".env": "KEY=mine\n", "node_modules/planted": "" });
  await project.commit("Track them");
  expect(await preparePrivatePaths(repository, "main")).toEqual(before);
  expect(await preparePrivatePaths(repository, "another")).toEqual({ folders: [], submodules: [] });
});
