import { SandboxError } from "../../../base/errors.js";
import { count } from "../../../base/format.js";
import type { Emit } from "../../../base/progress.js";
import { commitOf, countCommits, isAncestor } from "../../../git/git.js";
import { branchOf } from "../../../git/names.js";
import type { Target } from "../../api/results.js";
import type { Merge } from "../../api/shipping-types.js";
import { findReport } from "../../report/find.js";
import { observe } from "../../sandbox/find.js";
import type { Context } from "../../sandbox/sandbox.js";
import { type FetchedWork, findWork } from "../find-work.js";
import { type MergeHooks, mergeWork, nothingToMerge, type Verdict } from "./merge.js";

export async function merge(
  target: Target,
  { ifReady, confirm, shield }: Omit<MergeHooks, "verdict"> & { ifReady?: boolean | undefined },
): Promise<Merge> {
  const work = await findWork(target);
  if (await isMountedHere(work)) return nothingToMerge(work.repository, work.name);
  await warnOfOwnCommits(work, target.emit);
  const verdict = await reportedVerdict(target, work);
  const confirmIfReady = (planned: Merge) => {
    if (ifReady) requireReady(planned);
    return confirm(planned);
  };
  return mergeWork(work.repository, work.name, work.inputs, { confirm: confirmIfReady, shield, verdict });
}

/** Returns undefined where no report covers the work. That must not keep the work from being merged. */
async function reportedVerdict(context: Context, { name, inputs }: FetchedWork): Promise<Verdict | undefined> {
  try {
    // What the search would say of Docker and of other reports has been said, or is beside the point.
    const { work } = (await findReport({ ...context, emit: () => undefined }, { name })).report;
    const isOfThisWork = work.latest || work.to === inputs.good;
    return isOfThisWork ? { verdict: work.verdict, cautions: work.cautions } : undefined;
  } catch (error) {
    if (!(error instanceof SandboxError)) throw error;
    if (inputs.good !== inputs.base)
      context.emit({ type: "info", text: `there is no report on this work: ${error.message}` });
    return undefined;
  }
}

function requireReady({ verdict, cautions }: Verdict): void {
  if (verdict !== "look") return;
  throw new SandboxError("nothing was merged, because the work is not ready", { detail: cautions.join("\n") });
}

/**
 * Whether all its work is in this tree already. Any other merge into a mounted tree is refused: a commit would end that
 * sandbox's run, and git would obey files that its agent has written.
 */
async function isMountedHere({ repository, name, inputs, sandboxes }: FetchedWork): Promise<boolean> {
  for (const sandbox of sandboxes) {
    if ((await observe(sandbox))?.mountedTree !== repository.root) continue;
    const mounting = sandbox.identity.name;
    if (mounting === name && (await isAncestor(repository, inputs.good, "HEAD"))) return true;
    throw new SandboxError(`the sandbox ${mounting} mounts this working tree, so nothing was merged`, {
      remedy: `Remove it first, which keeps its work: sandbox rm ${mounting}`,
    });
  }
  return false;
}

async function warnOfOwnCommits({ repository, name, inputs }: FetchedWork, emit: Emit): Promise<void> {
  const tip = await commitOf(repository, `refs/heads/${branchOf(name)}`);
  if (!tip || (await isAncestor(repository, tip, inputs.good)) || (await isAncestor(repository, tip, "HEAD"))) return;
  const commits = count(await countCommits(repository, inputs.good, tip), "commit");
  const text = `left out: ${commits} on the branch ${branchOf(name)} that this sandbox has not checked`;
  emit({ type: "warning", text });
}
