import { existsSync } from "node:fs";
import { cp } from "node:fs/promises";
import { resolve } from "node:path";
import { FALLBACK_IDENTITY } from "../base/git-settings.js";
import { findCopies } from "./copies.js";
import { git, gitRecords, isAncestor, tryGit, withScratchIndex } from "./git.js";
import { withInstalledFilters } from "./merge/drivers.js";
import { mergeInScratchTree } from "./merge/trees.js";
import type { Repository } from "./repository.js";
import { isEnvFile } from "./sent-files.js";

const SUBJECT = "Uncommitted changes from the host";

export async function uncommittedPaths(repository: Repository): Promise<string[]> {
  const args = ["status", "--porcelain", "-z", "--no-renames", "--ignore-submodules", "--untracked-files=normal"];
  // A filter may be a script in the tree, which a sandbox that mounts the tree can rewrite.
  const env = await withInstalledFilters(repository);
  return (await gitRecords(repository, args, { env })).map((record) => record.slice(3));
}

type Changes = {
  head: string;
  /** The files that are sent to the sandbox separately. They are never committed if they are untracked. */
  sent: string[];
  /** The commit that the sandbox rests on, if it exists. */
  base?: string | undefined;
};

/** The working tree as a commit on top of HEAD, or HEAD if they are the same. No ref, index or file changes. */
export async function commitChanges(repository: Repository, { head, sent, base }: Changes): Promise<string> {
  const tree = await workingTree(repository, sent);
  const parents = await parentsFor(repository, head, base);
  const [first = head] = parents;
  if (parents.length === 1 && tree === (await git(repository, ["rev-parse", `${first}^{tree}`]))) return first;
  return commitTree(repository, tree, parents, head);
}

/** The user's last real commit: the given one, or the one below the uncommitted changes that it stands for. */
export async function withoutChanges(repository: Repository, commit: string): Promise<string> {
  const args = ["log", "-1", "--no-show-signature", "--format=%s%n%P", commit, "--"];
  const [subject, parent] = (await tryGit(repository, args)).stdout.split("\n");
  return subject === SUBJECT && parent ? withoutChanges(repository, parent.replace(/ .*/, "")) : commit;
}

/**
 * What a sandbox that rests on `base` is to be brought up to, so that it keeps the uncommitted changes that it was once
 * sent. They are dropped when the user has committed them, in any form, or has rewritten what lay below them.
 */
export async function carryChanges(repository: Repository, base: string, head: string): Promise<string> {
  if (!(await hasOnlyChanges(repository, base, head))) return head;
  if (await isAncestor(repository, head, base)) return base;
  const merged = await mergeInScratchTree(repository, head, base);
  if (merged.conflicts || merged.tree === (await git(repository, ["rev-parse", `${head}^{tree}`]))) return head;
  return commitTree(repository, merged.tree, [head, base], head);
}

/** Whether `head` lacks something of `base`, and that is nothing but uncommitted changes. */
async function hasOnlyChanges(repository: Repository, base: string, head: string): Promise<boolean> {
  if (await isAncestor(repository, base, head)) return false;
  if (!(await isAncestor(repository, await withoutChanges(repository, base), head))) return false;
  return !(await findCopies(repository, base, head)).has(base);
}

async function commitTree(repository: Repository, tree: string, parents: string[], head: string): Promise<string> {
  // With HEAD's date, the same changes give the same commit each time.
  const date = await git(repository, ["log", "-1", "--no-show-signature", "--format=%cI", head]);
  const env = { ...process.env, GIT_AUTHOR_DATE: date, GIT_COMMITTER_DATE: date };
  const hasIdentity = (await tryGit(repository, ["var", "GIT_COMMITTER_IDENT"])).code === 0;
  const identity = hasIdentity ? [] : FALLBACK_IDENTITY;
  const links = parents.flatMap((parent) => ["-p", parent]);
  return git(repository, [...identity, "commit-tree", "--no-gpg-sign", ...links, "-m", SUBJECT, tree], { env });
}

/** New changes go on top of those that were sent before, so that they are a fast-forward. */
async function parentsFor(repository: Repository, head: string, base: string | undefined): Promise<string[]> {
  if (!base || !(await hasOnlyChanges(repository, base, head))) return [head];
  return (await isAncestor(repository, head, base)) ? [base] : [head, base];
}

async function workingTree(repository: Repository, sent: string[]): Promise<string> {
  return withScratchIndex(process.env, async (env) => {
    const index = resolve(repository.root, await git(repository, ["rev-parse", "--git-path", "index"]));
    if (existsSync(index)) await cp(index, env.GIT_INDEX_FILE, { preserveTimestamps: true });
    await git(repository, ["add", "--update"], { env });
    const untracked = await gitRecords(repository, ["ls-files", "-z", "--others", "--exclude-standard"], { env });
    // A name that ends in a slash is another repository.
    const added = untracked.filter((path) => !path.endsWith("/") && !isEnvFile(path) && !sent.includes(path));
    const input = added.map((path) => `${path}\0`).join("");
    await git(repository, ["update-index", "--add", "--replace", "-z", "--stdin"], { env, input });
    return await git(repository, ["write-tree"], { env });
  });
}
