import { SandboxError } from "../../../base/errors.js";
import { count } from "../../../base/format.js";
import type { Emit } from "../../../base/progress.js";
import { commitOf, countCommits, isAncestor } from "../../../git/git.js";
import { branchOf } from "../../../git/names.js";
import type { Target } from "../../api/results.js";
import type { Merge } from "../../api/shipping-types.js";
import type { Asking } from "../../branch/session.js";
import { syncSandbox } from "../../branch/sync.js";
import { verifyMerge } from "../../branch/verify.js";
import { findReport } from "../../report/find.js";
import { observe } from "../../sandbox/find.js";
import type { Context, Sandbox } from "../../sandbox/sandbox.js";
import { readMergeInputs } from "../../store/merge-inputs.js";
import { type FetchedWork, findWork } from "../find-work.js";
import { type MergeHooks, mergeWork, nothingToMerge, type Verdict } from "./merge.js";
import { warnIfUnsigned } from "./signing.js";
import { findReplaced, refuseReplaced } from "./stale.js";

const SKIP = "To merge without the checks, give --no-verify.";

export type Merging = Pick<MergeHooks, "confirm" | "shield" | "sign"> & {
  ifReady?: boolean | undefined;
  /** Nothing may change, in the sandbox either. */
  dryRun?: boolean | undefined;
  /** With `if-possible`, work on which no check can run is merged with a warning. */
  verify?: boolean | "if-possible" | undefined;
  asking(name: string): Asking;
};

export async function merge(target: Target, options: Merging): Promise<Merge> {
  const { ifReady, confirm, shield, sign } = options;
  const found = await findWork(target);
  if (await isMountedHere(found)) return nothingToMerge(found.repository, found.name);
  await using sandbox = found.sandboxes.find(({ name }) => name === found.name);
  const work = await withoutReplaced(found, sandbox, options);
  await warnOfOwnCommits(work, target.emit);
  const verdict = await reportedVerdict(target, work);
  const confirmIfReady = async (planned: Merge) => {
    if (ifReady) requireReady(planned);
    if (!sign && planned.commits > 0) await warnIfUnsigned(work.repository, target.emit);
    return confirm(planned);
  };
  const verify = async (commit: string, planned: Merge) => {
    if (ifReady) requireReady(planned);
    const gone = { why: `there is no sandbox ${work.name} to run the checks in` };
    const result = sandbox ? await verifyMerge(sandbox, commit, options.asking(work.name)).catch(offerToSkip) : gone;
    if (Array.isArray(result)) return result;
    const { why } = result;
    if (options.verify === true) {
      throw new SandboxError(`nothing was merged, because the result could not be checked: ${why}`, {
        remedy: SKIP,
      });
    }
    return void target.emit({ type: "warning", text: `the merged tree was not checked: ${why}` });
  };
  const hooks = { confirm: confirmIfReady, shield, sign, verdict, ...(options.verify && { verify }) };
  return await mergeWork(work.repository, work.name, work.inputs, hooks);
}

function offerToSkip(cause: unknown): never {
  if (!(cause instanceof SandboxError)) throw cause;
  const { message, detail, remedy } = cause;
  throw new SandboxError(`nothing was merged: ${message}`, {
    cause,
    detail,
    remedy: remedy ? `${remedy}\n${SKIP}` : SKIP,
  });
}

/** Has the sandbox rebuild its branch first, where a merge would bring back commits that the user has rewritten. */
async function withoutReplaced(
  work: FetchedWork,
  sandbox: Sandbox | undefined,
  options: Merging,
): Promise<FetchedWork> {
  const { repository, name } = work;
  const replaced = await findReplaced(repository, work.inputs);
  if (!replaced) return work;
  if (!sandbox || options.dryRun) throw refuseReplaced(name, work.inputs.good, replaced, sandbox !== undefined);
  sandbox.emit({
    type: "info",
    text: `${sandbox.branch} holds commits that you have rewritten, so it is synced first`,
  });
  const { result, why } = await syncSandbox(sandbox, options.asking(name));
  if (result === "assigned") {
    throw new SandboxError(`nothing was merged: ${why}`, { remedy: "Merge again when the agent has done that." });
  }
  const inputs = (await readMergeInputs(repository, name)) ?? work.inputs;
  const left = await findReplaced(repository, inputs);
  if (left) throw refuseReplaced(name, inputs.good, left, false);
  return { ...work, inputs };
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
