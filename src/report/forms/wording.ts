import { sum } from "../../base/collections.js";
import { clockTime, count, dollars, duration, list, shortHash } from "../../base/format.js";
import { allowCommand } from "../../egress/network-faults.js";
import { namedChecks } from "../../run/checks/state.js";
import { isFailure } from "../../run/results.js";
import { isActive } from "../../run/summary.js";
import { movedClause } from "../behind.js";
import type { BlockedTask, Change, DoneTask, FileChange, Flag, Report, UncheckedWork } from "../report.js";
import { iterationsOf } from "../timeline.js";

// What every form of a report says, so that they differ in layout alone. Any of it may quote the agent.

export type Mood = "good" | "warning" | "bad" | "quiet";
export type Statement = { mood: Mood; lead: string; rest: string };

export const MARKS: Record<Mood, string> = { good: "✓", warning: "!", bad: "✗", quiet: "·" };

export const TITLES = {
  questions: "Questions for you",
  blocked: "Blocked",
  flagged: "Look at closely",
  done: "Done",
  open: "Left open",
  feedback: "The agent's feedback",
  remarks: "Also worth knowing",
  spent: "Time and cost",
  next: "Next",
};

export const FLAG_KINDS: Record<Flag["kind"], string> = {
  test: "Weakened tests",
  protected: "Protected files",
  runs: "Would run on your machine or in CI",
  link: "Links out of the tree",
  source: "New package sources",
  dependency: "New dependencies",
  other: "Other",
};

export function isGoing({ state, run }: Report): boolean {
  return !run.stopReason && isActive(state);
}

/** What to call it in a command: its name alone may mean a later sandbox. */
export function handleOf({ name, id, state }: Report): string {
  return state === "removed" || state === "unknown" ? id : name;
}

export function reportCommand(report: Report, flags: string): string {
  const { number, last } = report.run;
  return joined(["sandbox report", handleOf(report), number < last && `--run ${number}`, flags], " ");
}

export function title({ name, run }: Report): string {
  return `${name}, run ${run.number}${run.last > run.number ? ` of ${run.last}` : ""}`;
}

export function subtitle(report: Report): string {
  const { run, state, asOf } = report;
  const [start, end] = [clockTime(Date.parse(run.startedAt)), clockTime(Date.parse(run.endedAt))];
  const until = start.slice(0, 10) === end.slice(0, 10) ? end.slice(11) : end;
  return joined([
    run.backlog,
    isGoing(report) ? `since ${start}` : start === end ? start : `${start} to ${until}`,
    state === "removed" && "the sandbox is removed",
    state === "unknown" && `from a copy made at ${clockTime(Date.parse(asOf))}`,
  ]);
}

export function joined(parts: (string | false | null | undefined)[], between = " · "): string {
  return parts.filter(Boolean).join(between);
}

/** Why the run stopped. */
export function ending(report: Report): Statement {
  const { run, state, timeline } = report;
  const { stopReason, why } = run;
  if (stopReason) {
    const mood = stopReason === "done" ? "good" : isFailure(stopReason) ? "bad" : "warning";
    return { mood, lead: `Ended (${stopReason})`, rest: why ?? "" };
  }
  const last = timeline.at(-1);
  const open = iterationsOf(timeline).filter(({ result }) => result === null);
  const place =
    open.map(({ iteration, task }) => `iteration ${iteration}, on ${task}`).join("; ") ||
    `after ${count(run.iterations, "iteration")}`;
  if (state === "waiting" && last?.kind === "wait") {
    const rest = `${last.why} (until ${clockTime(Date.parse(last.until))})`;
    return last.reason === "watch"
      ? { mood: "quiet", lead: "Watching for tasks", rest }
      : { mood: "warning", lead: "Waiting", rest };
  }
  if (isGoing(report)) return { mood: "quiet", lead: "Still running", rest: place };
  return { mood: "warning", lead: state === "unknown" ? "Not ended when last seen" : "Interrupted", rest: place };
}

/** What is safe to merge. */
export function verdict({ work }: Report): Statement {
  const place = work.branch ? `on ${work.branch}` : `up to ${shortHash(work.to)}`;
  const size = `${count(work.commits, "commit")} ${place} (${sizeOf(work.files)})`;
  switch (work.verdict) {
    case "ready":
      return {
        mood: "good",
        lead: "Ready to merge",
        rest: `${size}, all checked, nothing flagged${movedClause(work.behind)}`,
      };
    case "look":
      return { mood: "warning", lead: "Look before you merge", rest: size + movedClause(work.behind) };
    case "merged":
      return { mood: "good", lead: "Merged", rest: size };
    case "empty":
      return { mood: "quiet", lead: "Nothing to merge", rest: "the branch has no new commit" };
    case "missing":
      return { mood: "bad", lead: "Cannot be judged", rest: `this repository lacks the commit ${shortHash(work.to)}` };
  }
}

/** What a merge would leave behind, if anything. */
export function leftBehind({ unchecked, unlanded }: Report): Statement[] {
  const rests = [
    unchecked && describeUnchecked(unchecked),
    unlanded && `other workers' unfinished work, at ${list(unlanded)}`,
  ];
  return rests.flatMap((rest) => (rest ? { mood: "warning", lead: "Will not be merged", rest } : []));
}

function describeUnchecked({ commits, uncommitted, files }: UncheckedWork): string {
  const what = joined(
    [commits > 0 && count(commits, "unchecked commit"), uncommitted && "uncommitted changes"],
    " and ",
  );
  return `${what} (${sizeOf(files)})`;
}

/** A question is no failure, so every form shows the two apart. */
export function splitBlocked({ blocked }: Report): { questions: BlockedTask[]; failures: BlockedTask[] } {
  return {
    questions: blocked.filter(({ question }) => question !== undefined),
    failures: blocked.filter(({ question }) => question === undefined),
  };
}

export function tally(report: Report): string {
  const { counts, run } = report;
  const { questions, failures } = splitBlocked(report);
  return joined([
    `${counts.done} of ${count(counts.total, "task")} done`,
    questions.length > 0 && count(questions.length, "question"),
    failures.length > 0 && `${failures.length} blocked`,
    counts.open > 0 && `${counts.open} open`,
    duration(run.ms),
    run.cost !== null && dollars(run.cost),
  ]);
}

export function spent({ run }: Report): string {
  const tokens = run.tokens.input + run.tokens.output;
  return joined([
    `${count(run.iterations, "iteration")} in ${duration(run.ms)}`,
    run.waitedMs >= 1000 && `${duration(run.waitedMs)} of it waiting`,
    run.cost === null ? "no cost reported" : dollars(run.cost),
    tokens > 0 && `${tokens.toLocaleString("en")} tokens`,
    list(run.models ?? []),
  ]);
}

export function linesOf(files: FileChange[]): { added: number; removed: number } {
  return { added: sum(files.map(({ added }) => added ?? 0)), removed: sum(files.map(({ removed }) => removed ?? 0)) };
}

export function sizeOf(files: FileChange[]): string {
  const { added, removed } = linesOf(files);
  return `${count(new Set(files.map(({ path }) => path)).size, "file")}, +${added.toLocaleString("en")} −${removed.toLocaleString("en")}`;
}

export function filesOf({ changes }: DoneTask): FileChange[] {
  return changes.flatMap(({ files }) => files);
}

export function effort({ iterations, lostRaces, models, ms, cost }: BlockedTask | DoneTask): string {
  if (iterations === 0) return "";
  const races = lostRaces !== undefined && count(lostRaces, "lost race");
  return joined(
    [
      iterations > 1 && `${iterations} iterations`,
      races,
      duration(ms),
      cost !== null && dollars(cost),
      models !== undefined && `by ${models.join(", then ")}`,
    ],
    ", ",
  );
}

export function isChecked({ checks, failedChecks }: DoneTask): boolean {
  return checks.length > 0 && failedChecks.length === 0;
}

export function checksOf({ checks, failedChecks, workspaceChecks }: DoneTask): string {
  const unclean = workspaceChecks && `${list(workspaceChecks, 4)} ran in the agent's workspace`;
  const failed = failedChecks.length > 0 && `failed ${list(failedChecks, 4)}`;
  return joined([failed, checks.length > 0 && `passed ${list(checks, 4)}`, unclean], "; ") || "no check covers it";
}

export function diffCommand({ from, to }: Pick<Change, "from" | "to">): string {
  return `git diff ${from.slice(0, 10)} ${to.slice(0, 10)}`;
}

export function rescueCommand({ from, to, ref }: NonNullable<BlockedTask["rescue"]>): string {
  return from === to ? `git log -p ${ref}` : `git diff ${from.slice(0, 10)} ${ref}`;
}

export function flagGroups(flagged: Flag[]): [string, Flag[]][] {
  return Object.entries(FLAG_KINDS)
    .map(([wanted, label]): [string, Flag[]] => [label, flagged.filter(({ kind }) => kind === wanted)])
    .filter(([, flags]) => flags.length > 0);
}

/** Warnings, the checks that were not clean, and the refusals that no blocked task accounts for. */
export function remarks({
  name,
  state,
  run,
  denied,
  blocked,
  done,
  pullRequest,
}: Report): { text: string; command?: string }[] {
  const told = new Set(blocked.flatMap((task) => task.denied));
  const rest = denied.filter(({ rule }) => rule === null || !told.has(rule));
  const rules = rest.flatMap(({ rule }) => rule ?? []).slice(0, 8);
  const refusals = {
    text: `the proxy refused ${list([...new Set(rest.map(({ host }) => host))])}`,
    ...(rules.length > 0 && state !== "removed" && { command: allowCommand(rules, name) }),
  };
  const unclean = [...new Set(done.flatMap(({ workspaceChecks = [] }) => workspaceChecks))];
  const where = `${namedChecks(unclean)} ran in the agent's workspace and not in a clean checkout, so files that git ignores may have changed the result`;
  const { url, problems = [] } = pullRequest ?? {};
  const pull = [...(url ? [`the pull request is ${url}`] : []), ...problems.map((text) => text.replaceAll("\n", ". "))];
  const texts = [...pull, ...(unclean.length > 0 ? [where] : []), ...run.warnings];
  return [...(rest.length > 0 ? [refusals] : []), ...texts.map((text) => ({ text }))];
}

/** The first of a list, and how many that leaves out. */
export function firstOf<T>(items: T[], most: number): { shown: T[]; rest: number } {
  return { shown: items.slice(0, most), rest: Math.max(0, items.length - most) };
}
