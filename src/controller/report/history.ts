import { isMerged } from "../../git/contained.js";
import { commitOf, countCommits, type GitFolder, isAncestor, tryGit } from "../../git/git.js";
import { branchOf, sandboxRef } from "../../git/names.js";
import { listRefs } from "../../git/refs.js";
import type { Repository } from "../../git/repository.js";
import type { History, Range } from "../../report/assemble.js";
import type { UncheckedWork } from "../../report/report.js";
import { hostRiskRules } from "../ship/risky/changes.js";
import { changedIn, presentCommits, rangeKey } from "./diffs.js";
import { readWork } from "./work.js";

/** The commit that a sandbox started from, its unchecked work and its rescue refs, by full name. */
export async function sandboxRefs(repository: GitFolder, name: string): Promise<Record<string, string>> {
  const wanted = ["base", "head", "wip", "rescue/"].map((ref) => sandboxRef(name, ref));
  return Object.fromEntries(await listRefs(repository, ...wanted));
}

/** A ref that has moved on since, as for a later sandbox of the name, no longer names the work: its hash does. */
export async function rescuesNow(repository: GitFolder, name: string, saved: Record<string, string>) {
  const now = await sandboxRefs(repository, name);
  return new Map(
    Object.entries(saved).map(([ref, commit]) => [ref, { commit, ref: now[ref] === commit ? ref : commit }]),
  );
}

/** What a sandbox's `refs` hold beyond its `good` commit. Statuses in the backlog are left out: a merge brings those. */
export async function uncheckedWork(
  repository: GitFolder,
  name: string,
  refs: History["rescues"],
  { good, backlog }: { good: string; backlog: string },
): Promise<UncheckedWork | null> {
  const [base, head, wip] = ["base", "head", "wip"].map((ref) => refs.get(sandboxRef(name, ref)));
  if (!head) return null;
  const wanted = [good, head.commit, ...(wip ? [wip.commit] : [])];
  const present = await presentCommits(repository, wanted);
  if (!wanted.every((commit) => present.has(commit))) return null;
  const filesIn = async (range: Range) => (await changedIn(repository, [range])).get(rangeKey(range)) ?? [];
  const isWork = ({ path }: { path: string }) => path !== backlog && !path.startsWith(`${backlog}/`);

  // The base is past the last good commit where the sandbox was brought up to date after its run.
  const tip = base && (await isAncestor(repository, good, base.commit)) ? base.commit : good;
  // Other workers may have landed tasks since this work began.
  const from = (await tryGit(repository, ["merge-base", tip, head.commit])).stdout || tip;
  const commits = await countCommits(repository, from, head.commit);
  const edited = wip && (await filesIn({ from: head.commit, to: wip.commit })).some(isWork) ? wip : undefined;
  if (commits === 0 && !edited) return null;
  const { ref, commit: to } = edited ?? head;
  return { ref, commits, uncommitted: edited !== undefined, from, to, files: await filesIn({ from, to }) };
}

/** Where a sandbox's checked commits can be found now. */
export async function locateWork(repository: GitFolder, name: string, tip: string): Promise<History["place"]> {
  const branch = branchOf(name);
  const [isOnBranch, good] = await Promise.all([
    isAncestor(repository, tip, `refs/heads/${branch}`),
    commitOf(repository, sandboxRef(name, "good")),
  ]);
  return { branch: isOnBranch ? branch : null, latest: good === tip };
}

/** What git knows of the `whole` of a sandbox's work, and of its `parts`. */
export async function readHistory(
  repository: Repository,
  whole: Range,
  parts: Range[],
): Promise<Omit<History, "rescues" | "place">> {
  const work = await readWork(repository, whole, parts, hostRiskRules());
  return {
    ...work,
    isMerged: work.commits !== undefined && (await isMerged(repository, { tip: whole.to, base: whole.from })),
  };
}
