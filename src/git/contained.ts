import { SandboxError } from "../base/errors.js";
import { findCopies } from "./copies.js";
import { commitOf, git, tryGit } from "./git.js";
import { mergeInScratchTree } from "./merge/trees.js";
import { diffTrees } from "./objects.js";
import { type Patch, readPatches } from "./patches.js";
import type { Repository } from "./repository.js";

type Folder = Pick<Repository, "root" | "gitDir">;

const MOST_PATHS = 100;
const MOST_TRIED = 20;

export type WorkLine = {
  tip: string;
  /** The user's commit that the work rests on, which they may have rewritten since. */
  base?: string | undefined;
  /** An amended copy of a commit does not count, because it may lack some of the changes. */
  exact?: boolean;
};

/**
 * The latest commit of the work that `head` holds under other hashes, together with all before it: after signing, a
 * squash, a rebase or an amend. As with a real merge, it does not matter what the user has done to those lines since.
 */
export function findContained(repository: Folder, work: WorkLine, head: string): Promise<string | undefined> {
  return search(repository, work, head).catch(unlessUnreadable);
}

/** Git cannot compare files that a partial clone lacks while offline, and that must not keep work from being fetched. */
export function unlessUnreadable(error: unknown): undefined {
  if (!(error instanceof SandboxError)) throw error;
  return undefined;
}

async function search(repository: Folder, work: WorkLine, head: string): Promise<string | undefined> {
  const { tip } = work;
  const [base, signed] = await Promise.all([
    work.base && commitOf(repository, work.base),
    findCopies(repository, tip, head),
  ]);
  if (signed.has(tip)) return tip;
  const others = base ? [head, base] : [head];
  const [own, theirs] = await Promise.all([commitsOf(repository, tip, others), commitsOf(repository, head, [tip])]);
  if (own.length === 0 || theirs.length === 0) return undefined;

  const [patches, copies] = await Promise.all([readPatches(repository, own), readPatches(repository, theirs)]);
  let held = 0;
  for (const copy of copies) {
    const isAmended = !work.exact && patches[held]?.origin === copy.origin;
    held += Math.max(countCopied(patches.slice(held), copy), isAmended ? 1 : 0);
  }
  const lacking = held > 0 ? await firstLackingFix(repository, tip, others, head) : undefined;
  if (lacking) held = Math.min(held, (await commitsOf(repository, lacking, others)).length);
  else if (held === own.length) return tip;

  const found = own[held - 1];
  const from = found ?? (await tryGit(repository, ["merge-base", tip, ...others])).stdout;
  return from && (await addsNothing(repository, head, from, tip)) ? tip : found;
}

/** Whether `head` has all of the work, by a merge or under other hashes. */
export async function isMerged(repository: Folder, work: WorkLine, head = "HEAD"): Promise<boolean> {
  const [tip, at] = await Promise.all([commitOf(repository, work.tip), commitOf(repository, head)]);
  if (!tip || !at) return false;
  const held = [at, ...(await findCopies(repository, tip, at)).keys()];
  if ((await commitsOf(repository, tip, held)).length === 0) return !(await hasWorkInMerges(repository, tip, held));
  return (await findContained(repository, { ...work, tip }, at)) === tip;
}

/** The merge commit of a sync is no work of its own, unless an agent has mended something in it. */
async function hasWorkInMerges(repository: Folder, tip: string, held: string[]): Promise<boolean> {
  const merges = await git(repository, ["rev-list", "--merges", tip, "--not", ...held, "--"]);
  const args = ["diff-tree", "--stdin", "--cc", "-U0", "--no-commit-id"];
  return merges !== "" && (await git(repository, args, { input: `${merges}\n` })) !== "";
}

/**
 * The first sync in whose merge commit an agent has mended something that `head` lacks. A rebase drops that commit. Where
 * the merge had conflicts, the user has resolved those for themselves.
 */
async function firstLackingFix(repository: Folder, tip: string, without: string[], head: string) {
  const args = ["rev-list", "--reverse", "--topo-order", "--merges", "--parents", "--ignore-missing", tip, "--not"];
  for (const line of (await git(repository, [...args, ...without, "--"])).split("\n").filter(Boolean)) {
    const [merge = "", ours = "", theirs = ""] = line.split(" ");
    if (!(await hasWorkInMerges(repository, merge, [ours, theirs]))) continue;
    const plain = await mergeInScratchTree(repository, ours, theirs);
    if (plain.conflicts || plain.tree === (await git(repository, ["rev-parse", `${merge}^{tree}`]))) continue;
    if (!(await hasEverHad(repository, head, plain.tree, merge))) return merge;
  }
  return undefined;
}

/** Whether one of the user's commits since `to` has had the changes between these two, whatever has become of them. */
async function hasEverHad(repository: Folder, head: string, from: string, to: string): Promise<boolean> {
  const paths = (await diffTrees(repository, from, to)).slice(0, MOST_PATHS).map(({ path }) => path);
  const args = ["--literal-pathspecs", "rev-list", "--reverse", head, "--not", to, "--", ...paths];
  for (const commit of (await git(repository, args)).split("\n").filter(Boolean).slice(0, MOST_TRIED)) {
    if (await addsNothing(repository, commit, from, to)) return true;
  }
  return false;
}

/** The oldest comes first, and merges are left out. */
async function commitsOf(repository: Folder, tip: string, without: string[]): Promise<string[]> {
  const args = ["rev-list", "--reverse", "--topo-order", "--no-merges", "--ignore-missing", tip, "--not", ...without];
  return (await git(repository, [...args, "--"])).split("\n").filter(Boolean);
}

/** How many of the patches, from the first on, one commit of the user's stands for. It may change other files too. */
function countCopied(patches: Patch[], copy: Patch): number {
  let copied = 0;
  const sums = new Map<string, bigint>();
  const equal = new Set<string>();
  const differing = new Set<string>();
  for (const [index, { files }] of patches.entries()) {
    for (const [file, checksum] of files) {
      const sum = (sums.get(file) ?? 0n) + checksum;
      sums.set(file, sum);
      equal.delete(file);
      differing.delete(file);
      if (sum !== (copy.files.get(file) ?? 0n)) differing.add(file);
      else if (sum !== 0n) equal.add(file);
    }
    if (differing.size === 0 && equal.size > 0) copied = index + 1;
  }
  return copied;
}

/** Whether `head` has the changes between two commits as it stands, however they got there. */
async function addsNothing(repository: Folder, head: string, from: string, to: string): Promise<boolean> {
  const trees = await git(repository, ["rev-parse", ...[head, from, to].map((commit) => `${commit}^{tree}`)]);
  const [ours, before, after] = trees.split("\n");
  if (before === after) return false;
  // Unlike merge-tree, this runs none of the user's merge drivers on the agent's files.
  const merged = await mergeInScratchTree(repository, head, to, from);
  return !merged.conflicts && merged.tree === ours;
}
