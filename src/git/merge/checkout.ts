import { existsSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { explain, SandboxError } from "../../base/errors.js";
import { type GitFolder, git, tryGit } from "../git.js";
import type { Difference } from "../objects.js";
import { readFilteredFiles, withInstalledFilters } from "./drivers.js";
import { type Changes, indexInfo } from "./trees.js";

export type Move = {
  head: string;
  commit: string;
  /** What the files and the index are brought to, and how that differs from `head`. */
  tree: string;
  changes: Difference[];
  /** For the reflog. */
  reason: string;
};

/**
 * Moves the files and then HEAD, or neither. `findObstacles` must have found nothing. After a kill, each file has its
 * old content or its new, so the merge can be run again.
 */
export async function moveHead(repository: GitFolder, { head, commit, tree, changes, reason }: Move): Promise<void> {
  const reversed = changes.map(({ path, before, after }) => ({ path, before: after, after: before }));
  const contents = await readFilteredFiles(repository, changes);
  const earlier = await readFilteredFiles(repository, reversed);
  const env = await withInstalledFilters(repository);
  // In a group of its own, git does not get the terminal's Ctrl-C.
  const options = { env, detached: true };
  const checkOut = async (from: string, to: string, written: Map<string, Buffer>) => {
    await git(repository, ["read-tree", "--reset", "-u", "--no-recurse-submodules", from, to], options);
    for (const [path, content] of written) {
      if (existsSync(join(repository.root, path))) await writeFile(join(repository.root, path), content);
    }
  };
  const entries = (all: Difference[]): Changes => new Map(all.map(({ path, after }) => [path, after]));
  const withContent = (all: Difference[], written: Map<string, Buffer>) => all.filter(({ path }) => written.has(path));

  try {
    await checkOut(head, tree, contents);
    await stage(repository, head, entries(withContent(changes, contents)));
    await git(repository, ["update-ref", "-m", reason, "HEAD", commit, head], options);
  } catch (cause) {
    const undo = async () => {
      await stage(repository, head, entries(changes));
      await checkOut(tree, head, earlier);
      await stage(repository, head, entries(withContent(reversed, earlier)));
    };
    const [undone] = await Promise.allSettled([undo()]);
    const outcome = undone.status === "fulfilled" ? "nothing was changed" : "some files have their new content";
    throw new SandboxError(`the merge failed, and ${outcome}`, {
      cause,
      detail: explain(cause),
      remedy: "Remove the cause, and merge again.",
    });
  }
  await git(repository, ["update-ref", "ORIG_HEAD", head], options);
}

/** Sets entries of the index, whose files git then reads afresh. */
export async function stage(repository: GitFolder, head: string, changes: Changes): Promise<void> {
  if (changes.size === 0) return;
  const options = { env: await withInstalledFilters(repository), detached: true };
  await git(repository, ["update-index", "-z", "--index-info"], { ...options, input: indexInfo(changes, head.length) });
  // It fails for each file that has uncommitted changes.
  await tryGit(repository, ["update-index", "-q", "--ignore-submodules", "--refresh"], options);
}
