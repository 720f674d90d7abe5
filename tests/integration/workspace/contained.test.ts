import { expect, test } from "vitest";
import { findReplaced } from "../../../src/controller/ship/merge/stale.js";
import { findContained, isMerged } from "../../../src/git/contained.js";
import { isOnABranch, mergedRefs } from "../../../src/git/refs.js";
import { openRepository } from "../../../src/git/repository.js";
import { carryChanges, commitChanges } from "../../../src/git/uncommitted.js";
import { projectWith } from "../config/planning.js";

/** The branch sandbox/a rests on the user's second commit, and has a commit for each of the tasks. */
async function withWork(...tasks: Record<string, string>[]) {
  const project = await projectWith({ "a.txt": "1\n2\n3\n4\n5\n6\n" });
  const git = project.git.bind(project);
  let made = 0;
  const commit = async (files: Record<string, string> = {}, ...flags: string[]) => {
    project.write(files);
    await git("add", "--all");
    await git("commit", "--quiet", "--message", `Change ${++made}`, ...flags);
    return (await git("rev-parse", "HEAD")).trim();
  };
  const base = await commit({ "settings.txt": "secret\n" });
  await git("switch", "--quiet", "--create", "sandbox/a");
  const commits: string[] = [];
  for (const files of tasks) commits.push(await commit(files));
  await git("switch", "--quiet", "main");
  const repository = await openRepository(project.path);
  const tip = commits.at(-1) ?? base;
  return {
    ...{ project, git, commit, repository, base, commits, tip },
    squash: async (upTo = tip, more = {}) => {
      await git("merge", "--squash", upTo);
      await commit(more);
    },
    contained: () => findContained(repository, { tip, base }, "main"),
    merged: () => isMerged(repository, { tip, base }),
    replaced: async () => findReplaced(await openRepository(project.path), { base, good: tip }),
  };
}

const ONE = { "a.txt": "one\n2\n3\n4\n5\n6\n" };

test("a sandbox's work counts as merged after a merge, a squash or a rebase, and not while some is missing", async () => {
  const { git, commit, repository, commits, squash, contained, merged } = await withWork(ONE, { "b.txt": "b\n" });
  await commit({ "a.txt": "1\n2\n3\n4\n5\nsix\n" });

  expect([await merged(), await isMerged(repository, { tip: "sandbox/none" })]).toEqual([false, false]);
  await git("cherry-pick", "sandbox/a~");
  expect([await merged(), await contained()]).toEqual([false, commits[0]]);
  await git("cherry-pick", "sandbox/a");
  expect(await merged()).toBe(true);

  await git("reset", "--quiet", "--hard", "HEAD~2");
  await squash();
  expect(await merged()).toBe(true);
  await git("merge", "--no-edit", "sandbox/a");
  expect([await merged(), await git("status", "--porcelain")]).toEqual([true, ""]);
});

test("a sync's merge commit is unmerged work only if an agent has mended something in it", async () => {
  const { git, commit, repository, base, tip } = await withWork(ONE);
  await commit({ "a.txt": "1\n2\n3\n4\n5\nsix\n" });
  await git("switch", "--quiet", "sandbox/a");
  await git("merge", "--quiet", "--no-edit", "main");
  const plain = await git("rev-parse", "HEAD");
  const mended = await commit({ "fix.txt": "fix\n" }, "--amend");
  await git("switch", "--quiet", "main");
  await git("merge", "--quiet", "--no-edit", tip);

  expect(await isMerged(repository, { tip: plain.trim(), base })).toBe(true);
  expect(await isMerged(repository, { tip: mended, base })).toBe(false);
});

test("after a rebase, which drops that merge commit, the work is not merged until the user has the fix", async () => {
  const { git, commit, repository, tip } = await withWork(ONE);
  const base = await commit({ "mine.txt": "mine\n" });
  await git("switch", "--quiet", "sandbox/a");
  await git("merge", "--quiet", "--no-edit", "main");
  const work = { tip: await commit({ "fix.txt": "fix\n" }, "--amend"), base };
  await git("switch", "--quiet", "main");
  await git("cherry-pick", tip);
  expect([await isMerged(repository, work), await findContained(repository, work, "main")]).toEqual([false, tip]);

  await commit({ "fix.txt": "fix\n" });
  await commit({ "fix.txt": "a better fix\n" });
  expect(await isMerged(repository, work)).toBe(true);
});

test("a base that the user has squashed into another branch is not brought there", async () => {
  const { git, commit, base, replaced } = await withWork(ONE);
  await git("switch", "--quiet", "--create", "trunk", "main~");
  expect(await replaced()).toBeUndefined();
  await git("merge", "--squash", "main");
  await commit();
  expect(await replaced()).toBe(base);
});

test("a squash is recognised with more in its commit, after its lines were edited, and from another branch", async () => {
  const work = await withWork(ONE, { "a.txt": "uno\n2\n3\n4\n5\n6\n", "logo.png": "\0one" }, { "logo.png": "\0two" });
  await work.commit({ "a.txt": "1\n2\nthree\n4\n5\n6\n" });
  expect(await isOnABranch(work.repository, work)).toBe(false);
  await work.squash(work.tip, { "CHANGELOG.md": "News\n" });
  await work.commit({ "a.txt": "eins\n2\nthree\n4\n5\n6\n", "logo.png": "\0three" });

  expect([await work.contained(), await work.replaced()]).toEqual([work.tip, undefined]);
  await work.git("switch", "--quiet", "--detach", work.base);
  expect([await work.merged(), await isOnABranch(work.repository, work)]).toEqual([false, true]);
});

test("the user's own commits and a squash in one commit count as merged while the lines stand", async () => {
  const { squash, commit, merged } = await withWork(ONE);
  await squash();
  await commit({ "a.txt": "one\n2\n3\n4\n5\nsix\n" }, "--amend");
  expect(await merged()).toBe(true);
});

test.each([
  ["takes lines out again", { "b.txt": "x\n" }],
  ["only puts lines in another order", { "b.txt": "y\nx\n" }],
  ["only changes white space", { "b.txt": "x\n  y\n" }],
])("a later task that %s is not taken for part of an earlier squash", async (_, later) => {
  const { commits, squash, contained, replaced } = await withWork(ONE, { "b.txt": "x\ny\n" }, later);
  await squash(commits[1]);
  expect([await contained(), await replaced()]).toEqual([commits[1], commits[1]]);
});

test("a commit of the sandbox that the user has merged and then amended is not brought back", async () => {
  const { git, project, commits, replaced } = await withWork({ "b.txt": "b\nkey\n" }, ONE);
  await git("merge", "--quiet", "sandbox/a~");
  expect(await replaced()).toBeUndefined();
  project.write({ "b.txt": "b\n" });
  await git("commit", "--quiet", "--all", "--amend", "--no-edit");
  expect(await replaced()).toBe(commits[0]);
});

test("prune leaves a kept snapshot of which the user has taken another with the same date and subject", async () => {
  const { git, project, commit, repository, tip } = await withWork({ "b.txt": "first draft\n" });
  const [earlier, later] = ["refs/sandbox/a/kept/wip-1", "refs/sandbox/a/kept/wip-2"];
  await git("update-ref", earlier, tip);
  await git("switch", "--quiet", "--detach", tip);
  project.write({ "b.txt": "second draft\n" });
  await git("commit", "--quiet", "--all", "--amend", "--no-edit");
  await git("update-ref", later, "HEAD");
  await git("switch", "--quiet", "main");
  await commit(ONE);
  await git("cherry-pick", later);

  expect((await mergedRefs(repository)).map(({ ref }) => ref)).toEqual([later]);
});

test("a base counts as rewritten after an amend or a reset, though a backup has it, but not on another branch", async () => {
  const { git, commit, base, replaced } = await withWork(ONE);
  await git("switch", "--quiet", "--create", "release", "main~");
  expect(await replaced()).toBeUndefined();

  await git("switch", "--quiet", "main");
  await commit({ "c.txt": "c\n" });
  expect(await replaced()).toBeUndefined();
  await git("reset", "--quiet", "--hard", "HEAD~2");
  expect(await replaced()).toBe(base);
  await git("branch", "backup", base);
  await commit({ "settings.txt": "no secret\n" });
  expect(await replaced()).toBe(base);
});

test("uncommitted changes that were sent stay through a sync, until the user commits them or rewrites their base", async () => {
  const { project, git, commit, repository, base: head } = await withWork();
  project.write(ONE);
  const sent = await commitChanges(repository, { head, sent: [] });
  expect(await commitChanges(repository, { head, sent: [], base: sent })).toBe(sent);
  expect(await carryChanges(repository, sent, head)).toBe(sent);

  await git("stash", "--quiet");
  const carried = await carryChanges(repository, sent, await commit({ "c.txt": "c\n" }));
  expect(await git("diff", "--name-only", "main", carried)).toMatch(/^a\.txt\s*$/);

  for (const line of ["one", "edited"]) {
    const committed = await commit({ "a.txt": `${line}\n2\n3\n4\n5\n6\n` });
    expect(await carryChanges(repository, carried, committed)).toBe(committed);
  }
  await git("reset", "--quiet", "--hard", `${head}~`);
  const rewritten = await commit({ "settings.txt": "no secret\n" });
  expect(await carryChanges(repository, carried, rewritten)).toBe(rewritten);
});
