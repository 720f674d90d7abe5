import { createReadStream } from "node:fs";
import { wholeLines } from "../../base/lines.js";
import { type EventOf, type LandedTask, parseEvent, type TaskState } from "../../run/events.js";
import { asLanded } from "../../run/landed.js";
import { unreadNotes } from "../../run/notes.js";
import type { RunState } from "../../run/state.js";
import { begunTasks, taskOf } from "../../run/workers.js";
import { journalFile, STATE } from "../../wire/paths.js";
import { isTrackerSource, type LoopSpec, sourceLabel, trackerOf } from "../../wire/spec.js";
import { Journal } from "./journal.js";
import { runNumbers, shortenOldJournals } from "./logs/old-journals.js";
import { findSavedBacklog } from "./sources/saved-backlog.js";
import { isAncestor, resolve } from "./workspace/git.js";
import { finishMove } from "./workspace/move.js";
import { lastGood, readRecord, restsOn, saveRecord } from "./workspace/record.js";
import { repairRepository } from "./workspace/repair.js";

const RUNS = `${STATE}/runs`;
/** The user can reject this many of the done tasks that have left the backlog. */
const MOST_LANDED = 500;

/** The newest run, or the newest on one backlog. One whose journal a kill left empty never began. */
export async function lastRun(backlog?: string): Promise<Journal | undefined> {
  for (const run of runNumbers(RUNS).reverse()) {
    const its = await backlogOf(run);
    if (its !== undefined && its === (backlog ?? its)) return Journal.open(run);
  }
  return undefined;
}

/** From the first line, since the rest may be long. */
async function backlogOf(run: number): Promise<string | undefined> {
  for await (const line of wholeLines(createReadStream(journalFile(run)))) {
    const event = parseEvent(line);
    if (event.type === "run.started") return event.backlog;
  }
  return undefined;
}

/** When the runner starts, a run that has not finished was interrupted. */
export async function noteInterruption(): Promise<void> {
  const journal = await lastRun();
  if (journal && !journal.state.ending && !journal.state.interrupted) journal.append({ type: "run.interrupted" });
  else journal?.saveSummary();
}

/** Resumes the interrupted run, or starts the next. */
export async function beginRun(work: LoopSpec): Promise<Journal> {
  const backlog = sourceLabel(work.source);
  const { afterRun } = readRecord();
  const last = await branchLedger();
  if (last && !last.state.ending) {
    if (last.state.backlog === backlog) {
      last.append({ type: "run.resumed", policy: work.policy });
      return last;
    }
    last.append({ type: "run.finished", stopReason: "stopped", why: "a run on another backlog took its place" });
  }

  await shortenOldJournals(RUNS);
  const good = last?.state.good ?? readRecord().base;
  const damage = await repairRepository(restsOn());
  // Otherwise the commit that the clone was leaving would pass for the user's own, and become the branch's tip.
  await finishMove();
  const head = await currentHead();
  // Once the user has committed in a mounted tree, what the last run left there is theirs.
  const workers = last && last.run > afterRun ? await carriedWorkers(last.state, backlog, head) : [];
  const before = workers.some(({ pending }) => pending !== undefined) ? last?.state : undefined;
  const earlier = last?.state.backlog === backlog ? last : await lastRun(backlog);
  const tasks = carriedTasks(work, earlier);
  const carried: EventOf<"run.started">["carried"] = {
    tasks,
    workers,
    landed: earlier && landedTasks(earlier.state, tasks),
    green: [...(before?.green ?? [])],
    red: [...(before?.red ?? [])].filter(
      (name) => !before?.green.has(name) && work.checks.some((check) => check.name === name),
    ),
    lastUnchecked: last?.state.lastUnchecked,
    notes: last && unreadNotes(last.state),
  };
  // Commits on top of a finished run are the user's own. Those that a task left unchecked still have to pass.
  const isUsers = restsOn() === good && !workers.some(({ worker }) => worker === 1);
  const run = (last?.run ?? 0) + 1;
  const journal = Journal.create(run);
  const tracker = trackerOf(work.source);
  journal.append({
    type: "run.started",
    run,
    backlog,
    tracker,
    good: isUsers ? head : good,
    base: readRecord().base,
    policy: work.policy,
    carried,
  });
  if (damage) journal.notice("warning", damage);
  return journal;
}

/** The journal of a job that is no run. Each replaces the last. */
export async function beginSideJob(): Promise<Journal> {
  const good = (await branchLedger())?.state.good ?? readRecord().base;
  const journal = Journal.create(0);
  journal.append({ type: "run.started", run: 0, backlog: "none", good, carried: { tasks: [], green: [] } });
  return journal;
}

/** The last run's journal, brought into line with the workspace's record so that it says where the branch is. */
export async function branchLedger(): Promise<Journal | undefined> {
  const last = await lastRun();
  const record = readRecord();
  const good = lastGood(last && { number: last.run, good: last.state.good });
  // A mounted tree, or an earlier release, has moved the branch since that run.
  const isBehind = last !== undefined && last.run <= record.afterRun;
  if (isBehind) last.append({ type: "branch.moved", head: good, base: good, passed: [] });
  saveRecord({ ...record, base: last?.state.base ?? record.base, afterRun: 0, restsOn: record.restsOn ?? good });
  return last;
}

async function currentHead(): Promise<string> {
  return (await resolve("HEAD")) ?? restsOn();
}

/** What lies in each worker's clone. `head` is that of worker 1. */
async function carriedWorkers(state: RunState, backlog: string, head: string) {
  const carried = [];
  for (const [worker, its] of state.workers) {
    const task = taskOf(its);
    // The user may have thrown the work away in a shell.
    const isGone = worker === 1 && !(await isAncestor(restsOn(), head));
    // Another backlog may use the same id for something else.
    const pending =
      task === undefined || isGone ? undefined : state.backlog === backlog ? task : `${state.backlog}: ${task}`;
    const conflicts = pending === undefined ? undefined : its.conflicts;
    if (pending !== undefined || its.landed) carried.push({ worker, pending, landed: its.landed, conflicts });
  }
  return carried;
}

function landedTasks({ landed, tasks }: RunState, carried: TaskState[]): LandedTask[] {
  const ids = new Set(carried.map(({ id }) => id));
  const left = [...tasks.values()].filter(({ id, commits }) => commits.length > 0 && !ids.has(id));
  return [...landed, ...left.map(asLanded)].slice(-MOST_LANDED);
}

function carriedTasks(work: LoopSpec, from: Journal | undefined): TaskState[] {
  return from ? [...from.state.tasks.values()].filter((task) => carries(work, from.state, task)) : [];
}

function carries({ source, retry }: LoopSpec, state: RunState, task: TaskState): boolean {
  if (task.status === "open" && (task.notes || task.kept)) return true;
  // The next `up` asks for a sync again, so only work on one is worth keeping.
  if (task.sync) return task.status === "open" && begunTasks(state).includes(task.id);
  // Nobody can delete a task that is in no backlog, so one that is blocked would end every later run as blocked.
  if (task.body !== undefined) return task.status !== "blocked" || retry === true || task.question !== undefined;
  if (task.rejected !== undefined) return true;
  // A prompt starts over. So does a goal, unless it was reached and reads as it did.
  if (state.openEnded)
    return source.from === "files" && task.status === "done" && findSavedBacklog(source)?.current === true;
  // An issue that we closed and that is open again was reopened on purpose. One with a red check was never closed.
  if (isTrackerSource(source) && source.close === "runner" && task.status === "done") {
    return task.unreported === true || task.failedChecks !== undefined;
  }
  return (
    task.settledIn !== undefined ||
    task.attempts > 0 ||
    Boolean(task.added || task.worked || task.unreported || task.notes || task.question)
  );
}
