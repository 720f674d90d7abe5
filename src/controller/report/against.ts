import { unlessUnreadable } from "../../git/contained.js";
import { continueCopies } from "../../git/copies.js";
import { commitOf, tryGit } from "../../git/git.js";
import { mergeInScratchTree } from "../../git/merge/trees.js";
import { commitsMissing } from "../../git/pack.js";
import type { Repository } from "../../git/repository.js";
import type { Range } from "../../report/assemble.js";
import type { Behind } from "../../report/report.js";
import { findReplaced } from "../ship/merge/stale.js";

/** How HEAD has moved since unmerged work was checked. Undefined if it has not. */
export async function compareWithHead(
  repository: Repository,
  work: Range,
  backlog: string,
): Promise<Behind | undefined> {
  const head = await commitOf(repository, "HEAD");
  if (!head || (await tryGit(repository, ["merge-base", head, work.to])).code !== 0) return undefined;
  const tip = (await continueCopies(repository, work.to))(work.to);
  const commits = await commitsMissing(repository, head, [tip]);
  const replaced = await findReplaced(repository, { base: work.from, good: work.to });
  if (commits === 0 && !replaced) return undefined;
  const merged = await mergeInScratchTree(repository, head, tip, replaced).catch(unlessUnreadable);
  // The backlog is merged task by task, so it never conflicts.
  const files = (merged?.conflicts ?? []).filter((path) => !`${path}/`.startsWith(`${backlog}/`));
  return { branch: repository.branch ?? null, commits, rewritten: replaced !== undefined, conflicts: files };
}
