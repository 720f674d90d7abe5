import type { SyncRequest } from "../../../wire/branch-request.js";
import { isAncestor } from "../workspace/git.js";
import { readRecord } from "../workspace/record.js";
import { type Merged, mergeTrees } from "./merge.js";
import { makeCommit, ownCommits, type Replayed, replay } from "./replay.js";
import { branchGit, IN_BRANCH } from "./repository.js";

// How the user's commits and the branch's own work become one tip.

/** `replayed` is set where the new tip does not rest on the old one. `made` is neither the user's nor replayed. */
export type Combined = { head: string; replayed?: Replayed["hashes"]; made?: string[] };

const contains = (commit: string, ancestor: string) => isAncestor(ancestor, commit, IN_BRANCH);

/** The user's commit that the branch rests on once the request has landed. */
export function baseAfter({ head, keepsBase }: SyncRequest): string {
  return keepsBase ? readRecord().base : head;
}

/** The request without a `contained` that has left the branch, as an earlier request may have rebuilt it since. */
export async function asOfNow(tip: string, request: SyncRequest): Promise<SyncRequest> {
  const { contained, ...rest } = request;
  return contained === undefined || (await contains(tip, contained)) ? request : rest;
}

/** How many of the user's commits the branch lacks. */
export async function countNew(tip: string, { head }: SyncRequest): Promise<number> {
  return Number(await branchGit(["rev-list", "--count", "--no-merges", head, `^${tip}`, "--"]));
}

/** Whether the user has only added commits, and has taken the sandbox's either as they are or not at all. */
async function isForward({ head, contained }: SyncRequest): Promise<boolean> {
  return contained === undefined && contains(head, readRecord().base);
}

/** Whether the branch holds all of the user's commits already. */
export async function isUpToDate(tip: string, request: SyncRequest): Promise<boolean> {
  return (await isForward(request)) && contains(tip, request.head);
}

/** The tree with both the user's commits and the branch's own work. It holds nothing that the user has amended away. */
export async function mergeWithUser(tip: string, request: SyncRequest): Promise<Merged> {
  return mergeTrees({ base: await sharedBase(tip, request), ours: tip, theirs: request.head });
}

async function sharedBase(tip: string, request: SyncRequest): Promise<string> {
  const { head, contained } = request;
  const { base } = readRecord();
  const mergeBase = (a: string, b: string) => branchGit(["merge-base", a, b], { accept: [0, 1] });
  if (await isForward(request)) return (await mergeBase(tip, head)) || base;
  if (contained === undefined) return base;
  // The user has both the old base and the work up to `contained`, and neither need rest on the other.
  const both = await mergeTrees({ base: (await mergeBase(base, contained)) || base, ours: base, theirs: contained });
  return both.conflicts.length > 0 ? base : both.tree;
}

/** Makes the new tip, with this tree. It only moves the branch forward unless the user has rewritten something. */
export async function combine(tip: string, request: SyncRequest, tree: string): Promise<Combined> {
  const { head, branch, contained } = request;
  const [target = "", users] = (await branchGit(["rev-parse", tree, `${head}^{tree}`])).split("\n");
  if (await isForward(request)) {
    const { branch: own } = readRecord();
    const hasTip = await contains(head, tip);
    if (hasTip && target === users) return { head };
    const made = hasTip
      ? await makeCommit(target, [head], `fix: make the checks pass on ${branch}`)
      : await makeCommit(target, [tip, head], `Merge ${branch} into ${own}`);
    return { head: made, made: [made] };
  }
  const { base } = readRecord();
  const own = [];
  for (const commit of await ownCommits(tip, [base, head, ...(contained ? [contained] : [])])) {
    // An earlier sync would bring back the commits that the user has rewritten.
    const [, merged] = commit.parents;
    if (!merged || !(await contains(base, merged))) own.push(commit);
  }
  const { head: rebuilt, hashes } = await replay(own, head, target);
  const isNew = rebuilt !== head && !hashes.some(([, to]) => to === rebuilt);
  return { head: rebuilt, replayed: hashes, made: isNew ? [rebuilt] : undefined };
}
