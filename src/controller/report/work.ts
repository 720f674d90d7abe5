import { type GitFolder, git, isAncestor } from "../../git/git.js";
import type { History, Range } from "../../report/assemble.js";
import type { Digest } from "../../report/digest.js";
import { type RiskRules, riskyChanges } from "../ship/risky/find.js";
import { changedIn, presentCommits, rangeKey } from "./diffs.js";

// The part of a report that needs only the commits and the journals. The runner uses it too, for its pull request.

/** A merge takes the whole branch, so a report goes back to where the sandbox last stood level with the user's. */
export async function earlierRunsOnBranch(
  repository: GitFolder,
  run: Digest,
  from: string,
  digest: (number: number) => Promise<Digest>,
): Promise<Digest[]> {
  const earlier: Digest[] = [];
  for (let first = run; first.summary.number > 1; earlier.unshift(first)) {
    const start = first.work ? first.work.start : first.start;
    if (start === undefined || (await isAncestor(repository, start, from))) break;
    first = await digest(first.summary.number - 1);
  }
  return earlier;
}

/** The commits and the risky changes in the `whole` of a sandbox's work, and the files of that and of its `parts`. */
export async function readWork(
  repository: GitFolder,
  whole: Range,
  parts: Range[],
  rules: RiskRules,
): Promise<Omit<History, "rescues" | "place" | "isMerged">> {
  const { from, to } = whole;
  const ranges = [...new Map([whole, ...parts].map((range) => [rangeKey(range), range])).values()];
  const present = await presentCommits(repository, [...new Set(ranges.flatMap((range) => [range.from, range.to]))]);
  const isPresent = (range: Range) => present.has(range.from) && present.has(range.to);
  const changed = await changedIn(repository, ranges.filter(isPresent));
  const files = (range: Range) => changed.get(rangeKey(range)) ?? [];
  if (!isPresent(whole)) return { from, to, files, commits: undefined, flagged: [] };

  const [commits, flagged] = await Promise.all([
    ownCommits(repository, whole),
    riskyChanges(repository, from, to, rules),
  ]);
  return { from, to, files, commits, flagged };
}

/** A merge that only brings in the user's commits is a sync's, and no part of the work. */
async function ownCommits(repository: GitFolder, { from, to }: Range): Promise<Set<string>> {
  const listed = await git(repository, ["rev-list", "--parents", to, `^${from}`, "--"]);
  const rows = listed.match(/.+/g)?.map((row) => row.split(" ")) ?? [];
  const all = new Set(rows.map(([commit]) => commit));
  return new Set(
    rows.flatMap(([commit = "", ...parents]) =>
      parents.length > 1 && parents.some((parent) => !all.has(parent)) ? [] : commit,
    ),
  );
}
