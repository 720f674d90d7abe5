import { randomUUID } from "node:crypto";
import type { Job } from "../job.js";
import { mergeTrees } from "../landing/merge.js";
import { makeCommit } from "../landing/replay.js";
import { branchGit, IN_BRANCH } from "../landing/repository.js";
import { takeCommittedBacklog } from "../sources/committed-backlog.js";
import { isAncestor } from "../workspace/git.js";
import { readRecord } from "../workspace/record.js";
import type { TakingIn } from "./context.js";

/**
 * Asks the run for a sync with the commits that someone has pushed to the sandbox's branch on GitHub, so that they are
 * checked with its work.
 */
export async function takeIn(job: Job, pushed: string): Promise<TakingIn> {
  const { journal } = job;
  const { base, branch: own } = readRecord();
  const tip = journal.state.good;
  const branch = `${own} at GitHub`;
  let head = pushed;
  // A sync would take a commit that lacks the base for a sign that the user has dropped their own latest commits.
  if (!(await isAncestor(base, pushed, IN_BRANCH))) {
    const shared = await branchGit(["merge-base", tip, pushed]);
    const { tree, conflicts } = await mergeTrees({ base: shared, ours: tip, theirs: pushed });
    if (conflicts.length > 0) return { conflicts };
    head = await makeCommit(tree, [tip, pushed], `Merge ${branch} into ${own}`);
  }
  // A sync of the user's that has come meanwhile would move the base first. Its answer brings another try.
  if (journal.state.requests.length > 0 || readRecord().base !== base) return "later";
  const request = { do: "sync", id: randomUUID(), head, commit: pushed, branch, keepsBase: true } as const;
  journal.append({ type: "request.placed", request });
  await takeCommittedBacklog(job, request);
  return "asked";
}
