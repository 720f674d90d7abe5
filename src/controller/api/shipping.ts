import { type Rejecting, rejectTask } from "../branch/reject.js";
import type { Asking } from "../branch/session.js";
import { syncSandbox } from "../branch/sync.js";
import { listed, planPrune, prune as removeAll } from "../prune.js";
import { findSandbox } from "../sandbox/find.js";
import type { Context } from "../sandbox/sandbox.js";
import type { Candidate, PrunePlan, Target } from "./results.js";
import type { Pruning, Rejection, Sync } from "./shipping-types.js";

export { merge } from "../ship/merge/index.js";
export { openPullRequest as pr } from "../ship/pull-request.js";

export type { Asking };

export async function sync(target: Target, asking: (name: string) => Asking): Promise<Sync> {
  await using sandbox = await findSandbox(target, target.name);
  return await syncSandbox(sandbox, asking(sandbox.name));
}

export async function reject(target: Target, options: Rejecting, asking: (name: string) => Asking): Promise<Rejection> {
  await using sandbox = await findSandbox(target, target.name);
  return await rejectTask(sandbox, options, asking(sandbox.name));
}

/** Removes what `choose` picks from the plan. Where it returns undefined, the candidates are only listed. */
export async function prune(
  context: Context,
  all: boolean,
  choose: (plan: PrunePlan) => Promise<Candidate[] | undefined>,
): Promise<Pruning> {
  const plan = await planPrune(context, all);
  const chosen = await choose(plan);
  return { items: chosen ? await removeAll(chosen) : plan.candidates.map(listed), spared: plan.spared };
}
