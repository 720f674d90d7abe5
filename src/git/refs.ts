import { commitOf, type GitFolder, git, isAncestor, tryGit } from "./git.js";
import { sandboxRef } from "./names.js";
import type { Repository } from "./repository.js";

export type MergedRef = { ref: string; commit: string };

/** The commits of the refs at or below these, by each ref's full name. */
export async function listRefs(folder: GitFolder, ...patterns: string[]): Promise<Map<string, string>> {
  const listed = await git(folder, ["for-each-ref", "--format=%(refname) %(objectname)", ...patterns]);
  return new Map([...listed.matchAll(/^(\S+) (\S+)$/gm)].map(([, ref = "", commit = ""]) => [ref, commit]));
}

/** Whether a branch of the user's has the commit, or a remote's default one. A sandbox's own does not count. */
export async function isOnABranch(repository: Repository, commit: string): Promise<boolean> {
  const branches = ["--exclude=sandbox/*", "--branches", "--remotes=*/HEAD"];
  return (await git(repository, ["rev-list", "--max-count=1", commit, "--not", ...branches, "--"])) === "";
}

/**
 * The earlier tips that a fetch has kept and the bases that audits have left, where a branch has them too. Any other
 * may be the only copy of some work. `existing` names the sandboxes that are still there.
 */
export async function mergedRefs(repository: Repository, existing: string[] = []): Promise<MergedRef[]> {
  const all = await listRefs(repository, "refs/sandbox");
  const isKept = (ref: string) => /^refs\/sandbox\/[^/]+\/kept\/[^/]+$/.test(ref);
  const isLeftByAudit = (ref: string) => {
    const name = /^refs\/sandbox\/(audit-[0-9a-f]{6})\/base$/.exec(ref)?.[1];
    return name !== undefined && !existing.includes(name) && !all.has(sandboxRef(name, "good"));
  };
  const merged: MergedRef[] = [];
  for (const [ref, commit] of all) {
    if ((isKept(ref) || isLeftByAudit(ref)) && (await isOnABranch(repository, commit))) merged.push({ ref, commit });
  }
  return merged;
}

export async function deleteRef(repository: Repository, { ref, commit }: MergedRef): Promise<void> {
  await git(repository, ["update-ref", "-d", ref, commit]);
}

/** Deletes the base ref of a removed sandbox. If it was never fetched from, that is its only ref. */
export async function dropBase(repository: Repository, name: string): Promise<void> {
  await git(repository, ["update-ref", "-d", sandboxRef(name, "base")]);
}

type FastForwardResult = { moved: boolean; stuck?: string };

/** Brings a branch up to a commit, by fast-forward only. */
export async function fastForward(repository: Repository, branch: string, good: string): Promise<FastForwardResult> {
  const current = await commitOf(repository, `refs/heads/${branch}`);
  if (current && (await isAncestor(repository, good, current))) return { moved: false };
  const stuck = await obstacle(repository, branch, current, good);
  if (stuck) return { moved: false, stuck };
  // Unlike update-ref, this also refuses a branch that is being rebased or bisected.
  const { code, stderr } = await tryGit(repository, ["branch", "--force", "--no-track", branch, good]);
  return code === 0 ? { moved: true } : { moved: false, stuck: stderr.replace(/^fatal: /, "") };
}

async function obstacle(repository: Repository, branch: string, current: string | undefined, good: string) {
  if (!current) {
    const isBlocked = await commitOf(repository, "refs/heads/sandbox");
    return isBlocked && 'git allows no sandbox/… beside your branch named "sandbox". Rename that one, and fetch again';
  }
  if (!(await isAncestor(repository, current, good))) {
    return "it has diverged: it holds commits that the sandbox does not. Rename or delete it, and fetch again";
  }
  const worktrees = await git(repository, ["worktree", "list", "--porcelain"]);
  const isCheckedOut = worktrees.split("\n").includes(`branch refs/heads/${branch}`);
  return isCheckedOut ? "it is checked out. Switch to another branch, and fetch again" : undefined;
}
