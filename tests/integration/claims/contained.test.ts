import { expect, test } from "vitest";
import { isInHead } from "../../../src/git/merge/trees.js";
import { openRepository } from "../../../src/git/repository.js";
import { projectWith } from "../config/planning.js";

test("a sandbox's work counts as merged after a merge, a squash or a rebase, and not while some is missing", async () => {
  const project = await projectWith({ "a.txt": "1\n2\n3\n4\n5\n6\n" });
  const commit = async (files = {}) => {
    project.write(files);
    await project.git("add", "--all");
    await project.git("commit", "--quiet", "--message", "Change");
  };
  await project.git("switch", "--quiet", "--create", "sandbox/a");
  await commit({ "a.txt": "one\n2\n3\n4\n5\n6\n" });
  await commit({ "b.txt": "b\n" });
  await project.git("switch", "--quiet", "main");
  await commit({ "a.txt": "1\n2\n3\n4\n5\nsix\n" });
  const repository = await openRepository(project.path);
  const isIn = () => isInHead(repository, "sandbox/a");

  expect([await isIn(), await isInHead(repository, "sandbox/none")]).toEqual([false, false]);
  await project.git("cherry-pick", "sandbox/a~");
  expect(await isIn()).toBe(false);
  await project.git("cherry-pick", "sandbox/a");
  expect(await isIn()).toBe(true);

  await project.git("reset", "--quiet", "--hard", "HEAD~2");
  await project.git("merge", "--squash", "sandbox/a");
  await commit();
  expect(await isIn()).toBe(true);
  await project.git("merge", "--no-edit", "sandbox/a");
  expect([await isIn(), await project.git("status", "--porcelain")]).toEqual([true, ""]);
});
