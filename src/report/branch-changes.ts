import type { EventOf } from "../run/events.js";
import type { Accepted, Digest } from "./digest.js";

/** Applies what the user did in each of these runs, oldest first, to the work that was on the branch by then. */
export function applyBranchChanges(runs: Digest[]): void {
  const earlier: Digest[] = [];
  for (const run of runs) {
    for (const change of run.branchChanges) {
      const work = [
        ...earlier.flatMap(({ accepted }) => accepted),
        ...run.accepted.filter(({ seq }) => seq < change.seq),
      ];
      if (change.type === "branch.moved") rename(work, change);
      else {
        for (const one of work) one.isRejected ||= one.task === change.task;
        for (const task of earlier.flatMap(({ summary }) => summary.tasks)) {
          if (task.id === change.task) task.status = "open";
        }
      }
    }
    earlier.push(run);
  }
}

function rename(work: Accepted[], { replayed, base }: EventOf<"branch.moved">): void {
  const hashes = new Map(replayed);
  // A range that began at a commit of the user's, or at a merge of one, now begins where the one before it ends.
  let previous = base;
  for (const one of work) {
    one.commits = one.commits.map((commit) => ({ ...commit, hash: hashes.get(commit.hash) ?? commit.hash }));
    const to = hashes.get(one.to);
    if (to === undefined) continue;
    one.from = hashes.get(one.from) ?? previous;
    one.to = previous = to;
  }
}

/** The work that is still on the branch. */
export function standingWork(runs: Digest[]): Accepted[] {
  return runs.flatMap(({ accepted }) => accepted).filter(({ isRejected }) => !isRejected);
}

/** How many of these commits no iteration, sync or rejection has made. */
export function countStrays(commits: Iterable<string>, runs: Digest[]): number {
  const known = new Set(runs.flatMap(({ accepted }) => accepted.flatMap((one) => one.commits.map(({ hash }) => hash))));
  for (const change of runs.flatMap(({ branchChanges }) => branchChanges)) {
    if (change.type !== "branch.moved") continue;
    for (const [from, to] of change.replayed ?? []) if (known.has(from)) known.add(to);
    for (const hash of change.made ?? []) known.add(hash);
  }
  return [...commits].filter((hash) => !known.has(hash)).length;
}
