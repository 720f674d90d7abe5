import { listed, planPrune, prune as removeAll } from "../prune.js";
import type { Context } from "../sandbox/sandbox.js";
import type { Candidate, PrunePlan } from "./results.js";
import type { Pruning } from "./shipping-types.js";

export { merge } from "../ship/merge/index.js";
export { openPullRequest as pr } from "../ship/pull-request.js";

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
