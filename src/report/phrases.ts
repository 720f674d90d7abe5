import { count, list, shellWord } from "../base/format.js";
import { harmless } from "../base/harmless.js";
import { sandboxRef } from "../git/names.js";
import { isAnswered } from "../run/blocks.js";
import { excerpt } from "../run/checks/excerpt.js";
import { namedChecks } from "../run/checks/state.js";
import type { RunSummary } from "../run/summary.js";

// The same wording in the stream, the summary and the report.

/** Commits are called checked only where that is known of them all. */
export function commitCount(commits: number, allChecked: boolean | undefined): string {
  return count(commits, allChecked ? "checked commit" : "commit");
}

export function flakeWarning(name: string): string {
  return `${namedChecks([name])} is flaky: it failed, and then passed on the same commit`;
}

export function dropNotice(name: string): string {
  return `${namedChecks([name])} is dropped: it was only inferred from CI, and is red before any change`;
}

export function rejectCommand(name: string, task: string): string {
  return `sandbox reject ${shellWord(task)} --name ${name} --why '...'`;
}

/** Where the host finds what the runner has set aside. */
export function rescueRef(name: string, rescue: string): string {
  return sandboxRef(name, `rescue/${rescue.replace(/^.*\//, "")}`);
}

const LINE_LENGTH = 240;

/** The lines of an output that say most about its failure, with long lines cut short. */
export function excerptOf(text: string, most: number, where?: string): string {
  return excerpt(harmless(text), most, where)
    .split("\n")
    .map((row) => (row.length > LINE_LENGTH ? `${row.slice(0, LINE_LENGTH)}…` : row))
    .join("\n");
}

export type TaskInRun = RunSummary["tasks"][number];

const CLAIMS = { working: "claimed by", done: "done in", blocked: "blocked in" };

export function whyOpen(run: RunSummary, task: TaskInRun): string {
  const { id, human, claim, waitingFor, reason, rejected, worked } = task;
  if (human) return "for a human";
  if (claim) return `${CLAIMS[claim.state]} ${claim.sandbox}`;
  if (waitingFor.length > 0) return `waits for ${list(waitingFor.map((other) => awaited(task, other)))}`;
  const open = run.workers?.find((one) => one.task === id);
  if (run.state === "running" && open) return open.isLanding ? "waits to land" : `in progress in worker ${open.worker}`;
  if (run.state === "running" && id === run.currentTask) return "in progress";
  if (isAnswered(task) && !task.iterations) return "you have answered it";
  if (rejected !== undefined && !task.iterations) return `rejected: ${rejected}`;
  if (task.conflicts && task.attempts === 0) return `other work landed first: ${reason}`;
  if (reason) return `last attempt: ${reason}`;
  if (worked) return "partly done";
  return run.stopReason === "done" || run.stopReason === "blocked" ? "not for this run" : "not finished";
}

function awaited({ waitingForClaims }: TaskInRun, id: string): string {
  const claim = waitingForClaims?.find(({ task }) => task === id);
  if (!claim) return id;
  return `${id}, which is ${claim.state === "done" ? "done only in" : CLAIMS[claim.state]} ${claim.sandbox}`;
}
