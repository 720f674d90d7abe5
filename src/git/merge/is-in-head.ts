import { commitOf, git, tryGit } from "../git.js";
import { mergeInScratchTree } from "./trees.js";

/** Whether HEAD has all that a branch changes: by a merge, or by a squash or a rebase, whose commits are others. */
export async function isInHead(place: { root: string; gitDir: string }, branch: string): Promise<boolean> {
  const [head, tip] = await Promise.all([commitOf(place, "HEAD"), commitOf(place, branch)]);
  const base = head && tip && (await tryGit(place, ["merge-base", head, tip])).stdout;
  if (!head || !tip || !base) return false;
  if (base === tip) return true;
  // Unlike merge-tree, this runs none of the user's merge drivers on the agent's files.
  const merged = await mergeInScratchTree(place, head, tip);
  return !merged.conflicts && merged.tree === (await git(place, ["rev-parse", `${head}^{tree}`]));
}
