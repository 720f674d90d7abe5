import { isMerged, type WorkLine } from "./contained.js";
import { type GitFolder, git } from "./git.js";
import { sandboxRef } from "./names.js";
import type { Repository } from "./repository.js";

export type MergedRef = { ref: string; commit: string };

/** The commits of the refs at or below these, by each ref's full name. */
export async function listRefs(folder: GitFolder, ...patterns: string[]): Promise<Map<string, string>> {
  const listed = await git(folder, ["for-each-ref", "--format=%(refname) %(objectname)", ...patterns]);
  return new Map([...listed.matchAll(/^(\S+) (\S+)$/gm)].map(([, ref = "", commit = ""]) => [ref, commit]));
}

/** To search every branch for a squash would take too long where there are hundreds. */
const MOST_SEARCHED = 5;

/**
 * Whether a branch of the user's has the work, or a remote's default one. A sandbox's own does not count. Work that was
 * squashed or rebased is looked for on the branches with the latest commits.
 */
export async function isOnABranch(repository: Repository, work: WorkLine): Promise<boolean> {
  const { tip } = work;
  const branches = ["--exclude=sandbox/*", "--branches", "--remotes=*/HEAD"];
  if ((await git(repository, ["rev-list", "--max-count=1", tip, "--not", ...branches, "--"])) === "") return true;
  const latest = await git(repository, ["rev-list", "--no-walk=sorted", ...branches, "--"]);
  for (const head of latest.split("\n").filter(Boolean).slice(0, MOST_SEARCHED)) {
    if (await isMerged(repository, work, head)) return true;
  }
  return false;
}

/**
 * The earlier tips that a fetch has kept and the bases that temporary sandboxes have left, where a branch has them too. Any other
 * may be the only copy of some work. `existing` names the sandboxes that are still there.
 */
export async function mergedRefs(repository: Repository, existing: string[] = []): Promise<MergedRef[]> {
  const all = await listRefs(repository, "refs/sandbox");
  const isKept = (ref: string) => /^refs\/sandbox\/[^/]+\/kept\/[^/]+$/.test(ref);
  const isLeftBehind = (ref: string) => {
    const name = /^refs\/sandbox\/((?:audit|plan)-[0-9a-f]{6})\/base$/.exec(ref)?.[1];
    return name !== undefined && !existing.includes(name) && !all.has(sandboxRef(name, "good"));
  };
  const merged: MergedRef[] = [];
  for (const [ref, commit] of all) {
    if (!isKept(ref) && !isLeftBehind(ref)) continue;
    if (await isOnABranch(repository, { tip: commit, exact: true })) merged.push({ ref, commit });
  }
  return merged;
}

export async function deleteRef(repository: Repository, { ref, commit }: MergedRef): Promise<void> {
  await git(repository, ["update-ref", "-d", ref, commit]);
}

/** Deletes the base ref of a removed sandbox. If it was never fetched from, that is its only ref. */
export async function dropBase(repository: Repository, name: string): Promise<void> {
  await git(repository, ["update-ref", "-d", sandboxRef(name, "base")]);
}
