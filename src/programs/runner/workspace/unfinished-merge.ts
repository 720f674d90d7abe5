import { git, gitList } from "./git.js";
import { withoutBacklog } from "./record.js";
import { stampOf } from "./stamps.js";
import { withRenames } from "./trees.js";

/** What git keeps in .git while each operation is under way. A rebase also uses the files of a cherry-pick. */
export const OPERATION_FILES = {
  "rebase-merge": "rebase",
  "rebase-apply": "rebase",
  MERGE_HEAD: "merge",
  CHERRY_PICK_HEAD: "cherry-pick",
  REVERT_HEAD: "revert",
  sequencer: "cherry-pick or revert",
};

/** A row of `=` does not count as a marker, because it also underlines headings. */
const MARKER = "(<{7}|>{7})( |\r?$)";
const MOST_FILES = 50;

/** The git operation that was begun in the workspace and neither finished nor aborted. */
export function unfinishedOperation(): string | undefined {
  return Object.entries(OPERATION_FILES).find(([file]) => stampOf(`.git/${file}`) !== undefined)?.[1];
}

/** The files that have more conflict markers in one tree than in an earlier one. */
export async function newConflictMarkers(from: string, to: string): Promise<string[]> {
  const found: string[] = [];
  for (const { before, after } of await withRenames(from, to, [`-G^${MARKER}`])) {
    if (found.length >= MOST_FILES) break;
    if ((await markersIn(to, after)) > (await markersIn(from, before)) && !(await mayHoldMarkers(after)))
      found.push(after);
  }
  return withoutBacklog(found);
}

async function markersIn(tree: string, path: string): Promise<number> {
  const args = ["grep", "--count", "-h", "--extended-regexp", `^${MARKER}`, tree, "--", path];
  return Number(await git(args, { accept: [0, 1] }));
}

/** This attribute is git's own way to say that such lines are a file's content, as in a test's fixture. */
async function mayHoldMarkers(path: string): Promise<boolean> {
  const [, , size] = await gitList(["check-attr", "-z", "conflict-marker-size", "--", path]);
  return Number(size) > 7;
}
