import { count, list } from "../base/format.js";
import type { Behind } from "./report.js";

// What a verdict says of the user's branch, where that has moved since the work was checked.

/** What speaks against a merge. That the branch has only moved forward does not. */
export function behindCautions(behind: Behind | undefined): string[] {
  if (!behind) return [];
  const branch = behind.branch ?? "HEAD";
  return [
    behind.conflicts.length > 0 && `it conflicts with ${branch} in ${list(behind.conflicts, 5)}`,
    behind.rewritten && `it holds commits that were rewritten on ${branch}, so it needs a sync`,
  ].filter((caution) => caution !== false);
}

/** The end of the verdict's sentence. */
export function movedClause(behind: Behind | undefined): string {
  if (!behind?.commits) return "";
  return `. ${behind.branch ?? "HEAD"} has moved by ${count(behind.commits, "commit")} that it was not checked with`;
}
