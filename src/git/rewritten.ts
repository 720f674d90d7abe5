import { findContained } from "./contained.js";
import { commitOf, git, isAncestor } from "./git.js";
import type { Repository } from "./repository.js";
import { withoutChanges } from "./uncommitted.js";

/**
 * Whether the user has amended, rebased or reset away the commit that a sandbox rests on. A commit that only lies on
 * another of their branches, and was never on this one, has not been taken back, unless they have squashed it into this one.
 */
export async function isRewritten(repository: Repository, base: string): Promise<boolean> {
  const commit = await withoutChanges(repository, base);
  if (!(await commitOf(repository, commit)) || (await isAncestor(repository, commit, "HEAD"))) return false;
  const isMissingFrom = async (tips: string[], input?: string) =>
    (await git(repository, ["rev-list", "--max-count=1", commit, ...tips, "--"], { input })) !== "";
  if (await isMissingFrom(["--not", "--exclude=sandbox/*", "--branches"])) return true;
  if ((await findContained(repository, { tip: commit }, "HEAD")) === commit) return true;
  if (!repository.branch) return false;
  const earlier = await git(repository, ["rev-list", "--walk-reflogs", `refs/heads/${repository.branch}`, "--"]);
  return !(await isMissingFrom(["--stdin"], earlier.replace(/^(?=.)/gm, "^")));
}
