import { createReadStream } from "node:fs";
import { wholeLines } from "../../base/lines.js";
import { type EventOf, parseEvent, type TaskState } from "../../run/events.js";
import type { RunState } from "../../run/state.js";
import { journalFile, STATE } from "../../wire/paths.js";
import { isTrackerSource, type LoopSpec, sourceLabel, trackerOf } from "../../wire/spec.js";
import { Journal } from "./journal.js";
import { runNumbers, shortenOldJournals } from "./logs/old-journals.js";
import { findSavedBacklog } from "./sources/saved-backlog.js";
import { isAncestor, resolve } from "./workspace/git.js";
import { lastGood, readRecord } from "./workspace/record.js";
import { repairRepository } from "./workspace/repair.js";

const RUNS = `${STATE}/runs`;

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
  const last = await lastRun();
  if (last && !last.state.ending) {
    if (last.state.backlog === backlog) {
      last.append({ type: "run.resumed", policy: work.policy });
      return last;
    }
    last.append({ type: "run.finished", stopReason: "stopped", why: "a run on another backlog took its place" });
  }

  await shortenOldJournals(RUNS);
  const good = lastGood(last && { number: last.run, good: last.state.good });
  const damage = await repairRepository(good);
  // Commits on top of a finished run are the user's own. Those that a task left unchecked still have to pass.
  const head = await currentHead();
  const unchecked = last?.state.open?.task ?? last?.state.pending;
  const isPending = unchecked !== undefined && good === last?.state.good && (await isAncestor(good, head));
  const before = isPending ? last.state : undefined;
  const carried: EventOf<"run.started">["carried"] = {
    tasks: carriedTasks(work, last?.state.backlog === backlog ? last : await lastRun(backlog)),
    // Another backlog may use the same id for something else.
    pending: before && (before.backlog === backlog ? unchecked : `${before.backlog}: ${unchecked}`),
    green: [...(before?.green ?? [])],
    red: [...(before?.red ?? [])].filter(
      (name) => !before?.green.has(name) && work.checks.some((check) => check.name === name),
    ),
    lastUnchecked: last?.state.lastUnchecked,
  };
  const run = (last?.run ?? 0) + 1;
  const journal = Journal.create(run);
  const tracker = trackerOf(work.source);
  journal.append({
    type: "run.started",
    run,
    backlog,
    tracker,
    good: before?.good ?? head,
    policy: work.policy,
    carried,
  });
  if (damage) journal.notice("warning", damage);
  return journal;
}

/** The journal of setup alone, or of an audit. Each replaces the last. */
export async function beginSideJob(): Promise<Journal> {
  const good = await currentHead();
  const journal = Journal.create(0);
  journal.append({ type: "run.started", run: 0, backlog: "none", good, carried: { tasks: [], green: [] } });
  return journal;
}

async function currentHead(): Promise<string> {
  return (await resolve("HEAD")) ?? readRecord().base;
}

function carriedTasks(work: LoopSpec, from: Journal | undefined): TaskState[] {
  return from ? [...from.state.tasks.values()].filter((task) => carries(work, from.state, task)) : [];
}

function carries({ source }: LoopSpec, state: RunState, task: TaskState): boolean {
  // A prompt starts over. So does a goal, unless it was reached and reads as it did.
  if (state.openEnded)
    return source.from === "files" && task.status === "done" && findSavedBacklog(source)?.current === true;
  // An issue that we closed and that is open again was reopened on purpose. One with a red check was never closed.
  if (isTrackerSource(source) && source.close === "runner" && task.status === "done") {
    return task.unreported === true || task.failedChecks !== undefined;
  }
  return task.settledIn !== undefined || task.attempts > 0 || Boolean(task.added || task.worked || task.unreported);
}
