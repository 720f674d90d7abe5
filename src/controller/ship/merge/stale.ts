import { SandboxError } from "../../../base/errors.js";
import { shortHash } from "../../../base/format.js";
import { findContained, isMerged } from "../../../git/contained.js";
import { findCopies } from "../../../git/copies.js";
import { commitOf } from "../../../git/git.js";
import { branchOf } from "../../../git/names.js";
import type { Repository } from "../../../git/repository.js";
import { isRewritten } from "../../../git/rewritten.js";
import type { SavedMergeInputs } from "../../store/merge-inputs.js";

/**
 * The latest commit of the sandbox's branch that the user has replaced, where a merge would bring it back into their
 * history. It is their own that the work rests on, or a part of the work that they have squashed or amended.
 */
export async function findReplaced(
  repository: Repository,
  { base, good }: Pick<SavedMergeInputs, "base" | "good">,
): Promise<string | undefined> {
  const [head, tip] = await Promise.all([commitOf(repository, "HEAD"), commitOf(repository, good)]);
  if (!head || !tip || base === good || (await isMerged(repository, { tip, base }))) return undefined;
  const contained = await findContained(repository, { tip, base }, head);
  // A merge puts the later commits on top of those that it has signed, so it brings none of those back.
  if (contained && !(await findCopies(repository, tip, head)).has(contained)) return contained;
  return (await isRewritten(repository, base)) ? base : undefined;
}

export function refuseReplaced(name: string, good: string, replaced: string, exists: boolean): SandboxError {
  const pick = `git cherry-pick --no-merges ${shortHash(replaced)}..${shortHash(good)}`;
  return new SandboxError(
    `${branchOf(name)} holds commits that you have since rewritten, and a merge would bring them back, so nothing was merged`,
    {
      detail: `The latest of them is ${shortHash(replaced)}.`,
      remedy: exists
        ? `Rebuild it on your branch first: sandbox sync ${name}\nOr take only the later commits: ${pick}`
        : `Take only the later commits: ${pick}`,
    },
  );
}
