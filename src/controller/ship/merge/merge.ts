import { join } from "node:path";
import { importCommandFor } from "../../../backlog/files/paths.js";
import { SandboxError } from "../../../base/errors.js";
import { count } from "../../../base/format.js";
import { git } from "../../../git/git.js";
import { scratchCommit } from "../../../git/merge/trees.js";
import { MODE } from "../../../git/objects.js";
import type { Repository } from "../../../git/repository.js";
import type { Merge } from "../../api/shipping-types.js";
import { whileLocked } from "../../store/lock.js";
import { isAllChecked, type SavedMergeInputs } from "../../store/merge-inputs.js";
import { applyMerge, commitMerge } from "./apply.js";
import { type MergePlan, planMerge, versionsOf } from "./plan.js";
import { onSignedCommits, signWork } from "./signing.js";
import { differing } from "./versions.js";

/** What the report says of the work before it is merged. */
export type Verdict = Pick<Merge, "verdict" | "cautions">;

export type MergeHooks = {
  /** It is shown what would happen, if there is anything to merge. */
  confirm: (planned: Merge) => Promise<boolean>;
  /** Runs the checks on the commit that the merge would give, before `confirm`. Gives those that passed, if any ran. */
  verify?: (commit: string, planned: Merge) => Promise<string[] | undefined>;
  /** The report's verdict, where there is a report. */
  verdict?: Verdict;
  /** Whether the commits that it brings, and its own, are signed. */
  sign?: boolean | undefined;
  /** Wraps the part that must not be interrupted. */
  shield?: (work: () => Promise<void>) => Promise<void>;
};

/** Brings the accepted commits, the backlog's changes and the feedback into the current branch, or changes nothing. */
export async function mergeWork(
  repository: Repository,
  name: string,
  fetched: SavedMergeInputs,
  { confirm, verify, verdict, sign, shield = (work) => work() }: MergeHooks,
): Promise<Merge> {
  const inputs = await onSignedCommits(repository, fetched);
  const shown = await planMerge(repository, name, inputs);
  const allChecked = (await isAllChecked(repository, { ...inputs, base: shown.head })) === true;
  const judged = { ...(verdict ?? verdictWithoutReport(shown, allChecked)), allChecked };
  const planned: Merge = { ...describe(repository, shown), ...judged };
  if (planned.result === "unchanged") return planned;
  if (sign && shown.commits > 0) planned.signed = true;
  if (verify && shown.commits > 0) {
    const verified = await verify(await scratchCommit(repository, shown.tree, shown.head), planned);
    if (verified) planned.verified = verified;
  }
  if (!(await confirm(planned))) return planned;

  return whileLocked(join(repository.gitDir, "sandbox"), async () => {
    const good = planned.signed ? await signWork(repository, inputs, shown.head) : shown.good;
    const to = await commitMerge(repository, { ...shown, good }, sign);
    // The user may have worked on while the question stood, or while the key waited for its passphrase.
    const plan = await planMerge(repository, name, inputs);
    if (plan.head !== shown.head || plan.tree !== shown.tree) {
      const what = plan.head === shown.head ? "there is new feedback" : "HEAD has moved";
      throw new SandboxError(`${what} since the merge was planned, so nothing was merged`, { remedy: "Merge again." });
    }
    await shield(() => applyMerge(repository, plan, to));
    return { ...planned, ...describe(repository, plan), result: "merged", to };
  });
}

export async function nothingToMerge(repository: Repository, name: string): Promise<Merge> {
  const head = await git(repository, ["rev-parse", "HEAD"]);
  const none = { commits: 0, files: 0, flagged: [], flaggedTasks: [], backlog: null, notes: 0, submodules: [] };
  const judged = { verdict: "merged", cautions: [], allChecked: false } satisfies Partial<Merge>;
  return { name, into: repository.branch ?? null, result: "unchanged", from: head, to: head, ...none, ...judged };
}

/** The work of a Compose project is fetched without its journals. */
function verdictWithoutReport({ commits, flagged, flaggedTasks }: MergePlan, allChecked: boolean): Verdict {
  if (commits === 0) return { verdict: "empty", cautions: [] };
  const risks = flagged.length + flaggedTasks.length;
  const cautions = [
    ...(allChecked ? [] : ["a check may have been red or absent on this work"]),
    ...(risks > 0 ? [`${count(risks, "change")} to look at closely`] : []),
  ];
  return { verdict: cautions.length > 0 ? "look" : "ready", cautions };
}

function describe({ branch }: Repository, plan: MergePlan): Omit<Merge, keyof Verdict | "allChecked"> {
  const { name, head, commits, rest, flagged, flaggedTasks, backlog, feedback } = plan;
  const versions = versionsOf(plan).flatMap(({ head, index, disk }) => [head, index, disk]);
  const isThere = commits === 0 && versions.every(({ from, to }) => differing(from, to).length === 0);
  return {
    name,
    into: branch ?? null,
    result: isThere ? "unchanged" : "planned",
    from: head,
    to: head,
    commits,
    files: rest.changes.length,
    flagged,
    flaggedTasks,
    backlog: backlog
      ? {
          path: backlog.disk.to.path,
          tracked: backlog.head.to.files.size > 0,
          tasks: backlog.tasks,
          leftOut: backlog.leftOut,
          ...importCommandFor(backlog.disk.to.path),
        }
      : null,
    notes: feedback.notes,
    submodules: rest.changes.flatMap(({ path, after }) => (after?.mode === MODE.submodule ? path : [])),
  };
}
