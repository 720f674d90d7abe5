import { list } from "../base/format.js";
import type { RunSummary } from "../run/summary.js";

export type TaskInRun = RunSummary["tasks"][number];

const CLAIMS = { working: "claimed by", done: "done in", blocked: "blocked in" };

export function whyOpen(run: RunSummary, task: TaskInRun): string {
  const { id, human, claim, waitingFor, reason, worked } = task;
  if (human) return "for a human";
  if (claim) return `${CLAIMS[claim.state]} ${claim.sandbox}`;
  if (waitingFor.length > 0) return `waits for ${list(waitingFor.map((other) => awaited(task, other)))}`;
  if (id === run.currentTask && run.state === "running") return "in progress";
  if (reason) return `last attempt: ${reason}`;
  if (worked) return "partly done";
  return run.stopReason === "done" || run.stopReason === "blocked" ? "not for this run" : "not finished";
}

function awaited({ waitingForClaims }: TaskInRun, id: string): string {
  const claim = waitingForClaims?.find(({ task }) => task === id);
  if (!claim) return id;
  return `${id}, which is ${claim.state === "done" ? "done only in" : CLAIMS[claim.state]} ${claim.sandbox}`;
}
