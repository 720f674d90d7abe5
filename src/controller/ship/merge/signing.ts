import { SandboxError } from "../../../base/errors.js";
import type { Emit } from "../../../base/progress.js";
import { continueCopies, signCommits } from "../../../git/copies.js";
import { tryGit } from "../../../git/git.js";
import type { Repository } from "../../../git/repository.js";
import { withoutChanges } from "../../../git/uncommitted.js";
import type { SavedMergeInputs } from "../../store/merge-inputs.js";

export async function signsByDefault(repository: Repository): Promise<boolean> {
  return (await tryGit(repository, ["config", "--type=bool", "commit.gpgSign"])).stdout === "true";
}

export async function warnIfUnsigned(repository: Repository, emit: Emit): Promise<void> {
  if (!(await signsByDefault(repository))) return;
  const text = "commit.gpgSign is set, but the sandbox's commits are unsigned. `merge --sign` signs them with your key";
  emit({ type: "warning", text });
}

/** The work as it would be had the sandbox built on the commits that an earlier merge has signed. */
export async function onSignedCommits(repository: Repository, inputs: SavedMergeInputs): Promise<SavedMergeInputs> {
  const { base, good, flagged, lastUnchecked } = inputs;
  const copyOf = await continueCopies(repository, good);
  return {
    ...inputs,
    base: copyOf(base),
    good: copyOf(good),
    flagged: flagged.map((task) => ({ ...task, commit: copyOf(task.commit) })),
    lastUnchecked: lastUnchecked && copyOf(lastUnchecked),
  };
}

/**
 * Signs the sandbox's commits that `head` lacks, and returns their new tip. The user's own, which the work rests on,
 * keep their hashes. Uncommitted changes that were sent along are a commit of ours.
 */
export async function signWork(repository: Repository, { base, good }: SavedMergeInputs, head: string) {
  return signCommits(repository, good, [head, await withoutChanges(repository, base)]).catch((cause: unknown) => {
    if (!(cause instanceof SandboxError)) throw cause;
    throw new SandboxError(`${cause.message}, so nothing was merged`, {
      cause,
      detail: cause.detail,
      remedy: "It signs as `git commit -S` does. Check user.signingKey and gpg.format, and that the key is unlocked.",
    });
  });
}
