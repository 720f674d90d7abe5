import { commitOf, git, isAncestor, tryGit } from "./git.js";
import type { Repository } from "./repository.js";

export type FastForwardResult = { moved: boolean; stuck?: string };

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
