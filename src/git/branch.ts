import { commitOf, git, isAncestor, tryGit } from "./git.js";
import { branchOf, sandboxRef } from "./names.js";
import type { Repository } from "./repository.js";

const DIVERGED = "it has diverged: it holds commits that the sandbox does not. Rename or delete it, and fetch again";

/** `replaced` is the ref that keeps the old tip of a branch that was rebuilt. */
export type BranchMove = { moved: boolean; stuck?: string; replaced?: string };

/** The name below refs/sandbox/NAME/ under which a tip is kept once a sync has rebuilt the branch. */
export function rebuiltRef(tip: string): string {
  return `kept/rebuilt-${tip.slice(0, 12)}`;
}

/**
 * Brings the host's branch of a sandbox to its tip: by a fast-forward, or from a history that the sandbox has since
 * rebuilt. A branch that holds any other commit stays.
 */
export async function followTip(repository: Repository, name: string, good: string): Promise<BranchMove> {
  const branch = branchOf(name);
  const current = await commitOf(repository, `refs/heads/${branch}`);
  if (current === good) return { moved: false };
  const isForward = !current || (await isAncestor(repository, current, good));
  const holders = ["for-each-ref", "--count=1", "--format=%(refname)", `--contains=${current}`];
  const replaced = isForward ? "" : await git(repository, [...holders, sandboxRef(name, rebuiltRef("*"))]);
  if (!isForward && !replaced) {
    return (await isAncestor(repository, good, current)) ? { moved: false } : { moved: false, stuck: DIVERGED };
  }
  const stuck = await obstacle(repository, branch, current);
  if (stuck) return { moved: false, stuck };
  // Unlike update-ref, this also refuses a branch that is being rebased or bisected.
  const { code, stderr } = await tryGit(repository, ["branch", "--force", "--no-track", branch, good]);
  return code === 0
    ? { moved: true, ...(replaced && { replaced }) }
    : { moved: false, stuck: stderr.replace(/^fatal: /, "") };
}

async function obstacle(repository: Repository, branch: string, current: string | undefined) {
  if (!current) {
    const isBlocked = await commitOf(repository, "refs/heads/sandbox");
    return isBlocked && 'git allows no sandbox/… beside your branch named "sandbox". Rename that one, and fetch again';
  }
  const worktrees = await git(repository, ["worktree", "list", "--porcelain"]);
  const isCheckedOut = worktrees.split("\n").includes(`branch refs/heads/${branch}`);
  return isCheckedOut ? "it is checked out. Switch to another branch, and fetch again" : undefined;
}
