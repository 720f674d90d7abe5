import { commitOf, git, tryGit } from "../git.js";
import { mergeInScratchTree } from "./trees.js";

/** Whether HEAD has all of a branch's changes, by a merge or else by a squash or rebase that made new commits. */
export async function isInHead(repository: { root: string; gitDir: string }, branch: string): Promise<boolean> {
  const [head, tip] = await Promise.all([commitOf(repository, "HEAD"), commitOf(repository, branch)]);
  const base = head && tip && (await tryGit(repository, ["merge-base", head, tip])).stdout;
  if (!head || !tip || !base) return false;
  if (base === tip) return true;
  // Unlike merge-tree, this runs none of the user's merge drivers on the agent's files.
  const merged = await mergeInScratchTree(repository, head, tip);
  return !merged.conflicts && merged.tree === (await git(repository, ["rev-parse", `${head}^{tree}`]));
}
