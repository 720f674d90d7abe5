import { join } from "node:path";
import { SandboxError } from "../../../base/errors.js";
import { count } from "../../../base/format.js";
import { git } from "../../../git/git.js";
import { MODE } from "../../../git/objects.js";
import type { Repository } from "../../../git/repository.js";
import type { ReportWork } from "../../../report/report.js";
import type { RiskyChange } from "../../../report/risky-change.js";
import { whileLocked } from "../../store/lock.js";
import { isAllChecked, type SavedMergeInputs } from "../../store/merge-inputs.js";
import { applyMerge, commitMerge } from "./apply.js";
import type { TaskChange } from "./backlog.js";
import { type FlaggedTask, type MergePlan, planMerge, versionsOf } from "./plan.js";
import { differing } from "./versions.js";

/** What the report says of the work before it is merged. */
export type Verdict = Pick<ReportWork, "verdict" | "cautions">;

export type Merged = Verdict & {
  name: string;
  /** The current branch. Null on a detached HEAD. */
  into: string | null;
  /** `unchanged`: all of it is there already. `planned`: a dry run, or the user said no. */
  result: "merged" | "unchanged" | "planned";
  /** HEAD, before and after. */
  from: string;
  to: string;
  /** How many commits it brings, and how many files other than the backlog they change. */
  commits: number;
  files: number;
  /** Whether checks are known to have passed on all those commits. */
  allChecked: boolean;
  flagged: RiskyChange[];
  flaggedTasks: FlaggedTask[];
  backlog: { path: string; tracked: boolean; tasks: TaskChange[]; leftOut: string[] } | null;
  /** How many notes are appended to feedback.md. */
  notes: number;
  /** Those that are new or at another commit. A merge does not check them out. */
  submodules: string[];
};

export type MergeOptions = {
  /** Is shown what would happen, where there is anything to merge. */
  confirm: (planned: Merged) => Promise<boolean>;
  /** The report's, where there is one. */
  verdict?: Verdict;
  /** Wraps the part that must not be interrupted. */
  shield?: (work: () => Promise<void>) => Promise<void>;
};

/** Brings the accepted commits, the backlog's changes and the feedback into the current branch, or changes nothing. */
export async function mergeWork(
  repository: Repository,
  name: string,
  handover: SavedMergeInputs,
  { confirm, verdict, shield = (work) => work() }: MergeOptions,
): Promise<Merged> {
  const shown = await planMerge(repository, name, handover);
  const allChecked = (await isAllChecked(repository, { ...handover, base: shown.head })) === true;
  const judged = { ...(verdict ?? verdictWithoutReport(shown, allChecked)), allChecked };
  const planned = { ...describe(repository, shown), ...judged };
  if (planned.result === "unchanged" || !(await confirm(planned))) return planned;

  return whileLocked(join(repository.gitDir, "sandbox"), async () => {
    const to = await commitMerge(repository, shown);
    // The user may have worked on while the question stood, or while the key waited for its passphrase.
    const plan = await planMerge(repository, name, handover);
    if (plan.head !== shown.head || plan.tree !== shown.tree) {
      const what = plan.head === shown.head ? "there is new feedback" : "HEAD has moved";
      throw new SandboxError(`${what} meanwhile, so nothing was merged`, { remedy: "Merge again." });
    }
    await shield(() => applyMerge(repository, plan, to));
    return { ...describe(repository, plan), ...judged, result: "merged", to };
  });
}

export async function nothingToMerge(repository: Repository, name: string): Promise<Merged> {
  const head = await git(repository, ["rev-parse", "HEAD"]);
  const none = { commits: 0, files: 0, flagged: [], flaggedTasks: [], backlog: null, notes: 0, submodules: [] };
  const judged = { verdict: "merged", cautions: [], allChecked: false } satisfies Partial<Merged>;
  return { name, into: repository.branch ?? null, result: "unchanged", from: head, to: head, ...none, ...judged };
}

/** The work of a Compose project is fetched without its journals. */
function verdictWithoutReport({ commits, flagged, flaggedTasks }: MergePlan, allChecked: boolean): Verdict {
  if (commits === 0) return { verdict: "empty", cautions: [] };
  const flags = flagged.length + flaggedTasks.length;
  const cautions = [
    ...(allChecked ? [] : ["a check may have been red or absent on this work"]),
    ...(flags > 0 ? [`${count(flags, "change")} to look at closely`] : []),
  ];
  return { verdict: cautions.length > 0 ? "look" : "ready", cautions };
}

function describe({ branch }: Repository, plan: MergePlan): Omit<Merged, keyof Verdict | "allChecked"> {
  const { name, head, commits, rest, flagged, flaggedTasks, backlog, feedback } = plan;
  const places = versionsOf(plan).flatMap(({ head, index, disk }) => [head, index, disk]);
  const isThere = commits === 0 && places.every(({ from, to }) => differing(from, to).length === 0);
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
        }
      : null,
    notes: feedback.notes,
    submodules: rest.changes.flatMap(({ path, after }) => (after?.mode === MODE.submodule ? path : [])),
  };
}
