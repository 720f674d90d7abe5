import { sum } from "../base/collections.js";
import { count, list } from "../base/format.js";
import { allowCommand } from "../egress/network-faults.js";
import { answerCommand, isAnswered } from "../run/blocks.js";
import { namedChecks } from "../run/checks/state.js";
import { isOwnTask } from "../run/own-tasks.js";
import { countTasks, type RunSummary } from "../run/summary.js";
import { behindCautions } from "./behind.js";
import { countStrays, standingWork } from "./branch-changes.js";
import type { Accepted, Digest } from "./digest.js";
import { rejectCommand, rescueRef, whyOpen } from "./phrases.js";
import type { BlockedTask, Change, DoneTask, FileChange, Report, ReportWork } from "./report.js";
import { listRisks, type RiskyChange } from "./risks.js";
import { busyMs, iterationsOf, sumCosts } from "./timeline.js";

type Task = RunSummary["tasks"][number];
export type Range = { from: string; to: string };

/** What git on the host says of a sandbox's commits. */
export type History = Range & {
  /** Undefined where the repository does not have them. */
  commits: Set<string> | undefined;
  isMerged: boolean;
  behind?: ReportWork["behind"];
  place: Pick<ReportWork, "branch" | "latest">;
  flagged: RiskyChange[];
  files(range: Range): FileChange[];
  /** By a rescue ref's name: its commit, and what to call that now. */
  rescues: Map<string, { ref: string; commit: string }>;
};

export type Sources = Pick<Report, "name" | "id" | "state" | "asOf"> & {
  lastRun: number;
  run: Digest;
  /** The runs before it whose work is on the branch too, oldest first. */
  earlier: Digest[];
  feedback: string;
  unchecked: Report["unchecked"];
  unlanded?: string[];
};

/** The commits of each task, joined where one iteration went on from another. */
export function commitRanges(accepted: Accepted[]): (Range & { task: string })[] {
  const stretches: (Range & { task: string })[] = [];
  for (const { task, from, to } of accepted.filter(({ from, to }) => from !== to)) {
    const last = stretches.at(-1);
    if (last?.task === task && last.to === from) last.to = to;
    else stretches.push({ task, from, to });
  }
  return stretches;
}

export function assembleReport(sources: Sources, history: History): Report {
  const { name, id, state, asOf, run, earlier } = sources;
  const { summary } = run;
  const runs = [...earlier, run];
  const accepted = standingWork(runs);
  const changed = commitRanges(accepted).map((range) => ({
    task: range.task,
    paths: new Set(history.files(range).map(({ path }) => path)),
  }));
  const tasksThatChanged = (path: string) => [
    ...new Set(changed.filter(({ paths }) => paths.has(path)).map(({ task }) => task)),
  ];
  const having = (wanted: Task["status"]) => summary.tasks.filter(({ status }) => status === wanted);
  const [blocked, open] = [having("blocked"), having("open")];
  const findings = {
    blocked: blocked.map((task) => blockedTask(sources, task, runs, history)),
    flagged: listRisks(accepted, history.flagged, tasksThatChanged),
    done: runs.flatMap((one) => doneIn(sources, one, runs, history)),
  };
  return {
    v: 1,
    name,
    id,
    state,
    asOf,
    run: runOf(sources),
    counts: countTasks(summary.tasks),
    work: workOf(history, cautionsOf(findings, runs, history)),
    unchecked: sources.unchecked,
    ...(sources.unlanded?.length && { unlanded: sources.unlanded }),
    ...findings,
    open: open.map((task) => ({
      id: task.id,
      title: task.title,
      why: whyOpen(summary, task),
      ...(isAnswered(task) && { answered: true }),
    })),
    denied: run.denied,
    feedback: notesOf(sources.feedback, (earlier[0] ?? run).summary.startedAt, run.endedAt),
    timeline: run.timeline,
    ...(summary.pullRequest && { pullRequest: summary.pullRequest }),
  };
}

function runOf({ run, lastRun }: Sources): Report["run"] {
  const { number, backlog, startedAt, ms, iterations, stopReason, why, detail, cost, tokens, models } = run.summary;
  const { endedAt, warnings } = run;
  const waitedMs = sum(run.timeline.map((step) => (step.kind === "wait" ? step.ms : 0)));
  const flaky = run.summary.checks?.flaky ?? [];
  const times = { startedAt, endedAt, ms, waitedMs };
  const ending = { stopReason, why, detail };
  const usage = { cost, tokens, ...(models && { models }) };
  return { number, last: lastRun, backlog, ...times, iterations, ...ending, ...usage, flaky, warnings };
}

function workOf(history: History, cautions: string[]): ReportWork {
  const { commits, isMerged, behind } = history;
  const unmerged = cautions.length > 0 ? "look" : "ready";
  const verdict = !commits ? "missing" : commits.size === 0 ? "empty" : isMerged ? "merged" : unmerged;
  return {
    ...history.place,
    commits: commits?.size ?? 0,
    verdict,
    cautions,
    ...(behind && { behind }),
    ...changeOf(history, history),
  };
}

function cautionsOf({ flagged, done }: Pick<Report, "flagged" | "done">, runs: Digest[], history: History): string[] {
  const accepted = standingWork(runs);
  const { failing = [], neverPassed = [] } = runs.findLast(({ checks }) => checks)?.checks ?? {};
  const broken = runs.findLast(({ checks }) => checks)?.summary.checks?.red.filter(({ cause }) => cause) ?? [];
  const redAtStart = neverPassed.filter((name) => !broken.some((check) => check.name === name));
  const withRed = done.filter(({ failedChecks }) => failedChecks.length > 0).map(({ id }) => id);
  const uncovered = done.filter((task) => task.checks.length + task.failedChecks.length === 0).map(({ id }) => id);
  const finished = new Set(done.map(({ id }) => id));
  const partial = [...new Set(commitRanges(accepted).map(({ task }) => task))].filter((id) => !finished.has(id));
  const strays = countStrays(history.commits ?? [], runs);
  return [
    ...behindCautions(history.behind),
    ...broken.map(({ name, cause }) => `${namedChecks([name])} turned red during the run: ${cause}`),
    failing.length > 0 && `checks fail on the finished work: ${list(failing)}`,
    withRed.length > 0 && `a check failed on ${list(withRed, 5)}, and gated nothing`,
    flagged.length > 0 && `${count(flagged.length, "change")} to look at closely`,
    uncovered.length > 0 && `no check covers ${list(uncovered, 5)}`,
    redAtStart.length > 0 && `checks that failed before the run and have not passed since: ${list(redAtStart)}`,
    runs.at(-1)?.hasRemarks === true && "nothing was done about what the last review found",
    partial.length > 0 && `it holds part of the work on ${list(partial, 5)}`,
    strays > 0 && `${count(strays, "commit")} that no iteration made`,
  ].filter((caution) => caution !== false);
}

function changeOf({ from, to }: Range, history: History): Change {
  return { from, to, files: history.files({ from, to }) };
}

function effortOn({ id, title }: Task, runs: Digest[]) {
  const steps = runs.flatMap(({ timeline }) =>
    iterationsOf(timeline)
      .filter(({ task }) => task === id)
      .map((step) => ({ ...step, ms: busyMs(step, timeline) })),
  );
  const iterations = steps.filter(({ result }) => result !== "void").length;
  const lostRaces = steps.filter(({ lostRace }) => lostRace).length;
  const spent = { ms: sum(steps.map(({ ms }) => ms)), cost: sumCosts(steps.map(({ cost }) => cost)) };
  const models = [...new Set(steps.flatMap(({ model }) => model ?? []).reverse())].reverse();
  return { id, title, iterations, ...(lostRaces > 0 && { lostRaces }), ...(models.length > 0 && { models }), ...spent };
}

/** The runs that may have worked on the tasks of this one. Another backlog may use an id for something else. */
function leadingUpTo(run: Digest, runs: Digest[], { id }: Task): Digest[] {
  const upTo = runs.slice(0, runs.indexOf(run)).filter(({ summary }) => summary.backlog === run.summary.backlog);
  const doneBefore = upTo.findLastIndex(({ summary }) =>
    summary.tasks.some((task) => task.id === id && task.status === "done"),
  );
  return [...upTo.slice(doneBefore + 1), run];
}

function doneIn(
  { name, state, lastRun, run: shown }: Sources,
  run: Digest,
  runs: Digest[],
  history: History,
): DoneTask[] {
  const { number, tasks } = run.summary;
  const canReject = state !== "removed" && state !== "unknown" && shown.summary.number === lastRun;
  return tasks
    .filter(({ status, settledIn }) => status === "done" && settledIn === number)
    .map((task) => {
      const worked = leadingUpTo(run, runs, task);
      const own = standingWork(worked).filter((one) => one.task === task.id);
      const workspaceChecks = checksInWorkspace(run, task);
      return {
        ...effortOn(task, worked),
        run: number,
        commits: own.flatMap(({ commits }) => commits),
        changes: commitRanges(own).map((range) => changeOf(range, history)),
        checks: own.at(-1)?.passed ?? [],
        failedChecks: task.failedChecks ?? [],
        ...(workspaceChecks.length > 0 && { workspaceChecks }),
        ...(isOwnTask(task) && { own: true }),
        ...(canReject && !task.sync && { reject: rejectCommand(name, task.id) }),
      };
    });
}

function checksInWorkspace({ timeline }: Digest, { id }: Task): string[] {
  const { checks = [] } = iterationsOf(timeline).findLast(({ task }) => task === id) ?? {};
  const lastOfEach = new Map(checks.map((check) => [check.name, check]));
  return [...lastOfEach.values()].filter(({ inWorkspace }) => inWorkspace).map(({ name }) => name);
}

/** From the commit at which a task's work was set aside to its rescue ref, where the host has that. */
export function rescueOf(name: string, task: Task, runs: Digest[], rescues: History["rescues"]) {
  const from = runs.findLast(({ shelvedOn }) => shelvedOn.has(task.id))?.shelvedOn.get(task.id);
  const found = task.rescue === undefined ? undefined : rescues.get(rescueRef(name, task.rescue));
  return found && { ref: found.ref, from: from ?? found.commit, to: found.commit };
}

function blockedTask(
  { name, state, run, lastRun }: Sources,
  task: Task,
  runs: Digest[],
  history: History,
): BlockedTask {
  const { id, reason, question, detail, denied } = task;
  const canAnswer = state !== "removed" && run.summary.number === lastRun;
  const rescue = rescueOf(name, task, runs, history.rescues);
  const worked = runs.filter(({ summary }) => summary.backlog === runs.at(-1)?.summary.backlog);
  const output = detail ?? worked.findLast(({ outputs }) => outputs.has(id))?.outputs.get(id);
  return {
    ...effortOn(task, worked),
    reason: reason ?? "the backlog marks it as blocked",
    ...(question !== undefined && { question, ...(canAnswer && { answer: answerCommand(name, id) }) }),
    output: question === undefined ? (output ?? null) : null,
    rescue: rescue ? { ref: rescue.ref, ...changeOf(rescue, history) } : null,
    denied,
    allow: denied.length > 0 && state !== "removed" ? allowCommand(denied, name) : null,
  };
}

/** The runner files each note under a heading with its time, to the minute. */
function notesOf(feedback: string, since: string, until: string): Report["feedback"] {
  const [, ...parts] = feedback.split(/^## (\d{4}-\d\d-\d\d) (\d\d:\d\d) UTC, (.*)$/m);
  const notes: Report["feedback"] = [];
  for (let at = 0; at < parts.length; at += 4) {
    const [day, minute, about = "", text = ""] = parts.slice(at, at + 4);
    notes.push({ time: `${day}T${minute}:00.000Z`, about, text: text.trim() });
  }
  return notes.filter(({ time }) => time.slice(0, 16) >= since.slice(0, 16) && time <= until);
}
