import { SandboxError } from "../../../base/errors.js";
import { excerpt } from "../../../run/checks/excerpt.js";
import { activeChecks, isRed, namedChecks, suspectedCause } from "../../../run/checks/state.js";
import type { TaskState } from "../../../run/events.js";
import { workerState } from "../../../run/workers.js";
import type { Worker } from "../crew/member.js";
import { type CheckResult, runCleanChecks, runsInChecker, runWorkspaceChecks } from "../landing/checks.js";
import type { Loop } from "./context.js";
import { blockOnQuestion, blockUnlessReopened } from "./question.js";
import { moveToRescueRef, resetAfterRollback } from "./rollback.js";

const EXCERPT_LINES = 12;
const OUTSIDE_CAUSE = "it had passed on the same commit, so the cause lies outside the commits";

/**
 * Blocks a task, unless the checks that held it back also fail on the last good commit. Then the task gets its work and
 * its attempts back, and those checks gate nothing until they pass again, so that no check excuses a task twice in a row.
 */
export async function blockOrExcuse(loop: Loop, worker: Worker, task: TaskState): Promise<void> {
  if (task.question !== undefined) return blockOnQuestion(loop, worker, task);
  const { journal, state, work } = loop;
  const failed = (task.failedChecks ?? []).filter((name) => !isRed(state, name) && !state.dropped.has(name));
  const hasWork = workerState(state, worker.id).pending === task.id;
  const before = hasWork ? await moveToRescueRef(loop, worker, task.id) : undefined;

  const broken = await failingOnGood(loop, worker, failed);
  const isUnexplained = broken.some(({ name }) => !suspectedCause(state, name));
  for (const { name } of broken) {
    journal.append({ type: "check.broken", name, cause: suspectedCause(state, name) ?? OUTSIDE_CAUSE });
  }
  const names = namedChecks(broken.map(({ name }) => name));

  if (broken.length === 0 || broken.length < failed.length) blockUnlessReopened(loop, worker, task.id);
  else {
    const excuse = `${names} failed without this task's work too, so that no longer holds it back`;
    worker.record({ type: "task.excused", task: task.id, reason: excuse, restored: before !== undefined });
    // The journal comes first, so that a kill never leaves work in the clone that it does not know of.
    if (before) await worker.run("restore", { to: before });
  }

  // With no commit to blame, the check is as red as one that was red from the start.
  if (isUnexplained && work.policy.onRed === "stop") {
    throw new SandboxError(
      `${names} failed on a commit that had passed, so something outside the commits has changed`,
      {
        detail: broken.map(({ name, why, output }) => `${name}: ${why}\n${excerpt(output, EXCERPT_LINES)}`).join("\n"),
        remedy: "Fix that and run `sandbox up` again. To go on with a check that gates nothing, add --on-red continue.",
      },
    );
  }
}

/** A task's own Verify command is not among these: it is meant to fail without the task's work. */
async function failingOnGood(loop: Loop, worker: Worker, names: string[]): Promise<CheckResult[]> {
  const { state } = loop;
  const checks = activeChecks(loop.checks, state).flatMap((check) =>
    names.includes(check.name) ? { ...check, gating: false } : [],
  );
  const needsWorker = checks.some((check) => !runsInChecker(loop, check));
  if (needsWorker && workerState(state, worker.id).rolledBack) await resetAfterRollback(worker);
  // The checker may still hold what an install has generated from the task's commit.
  const results = [
    ...(await runCleanChecks(loop, state.good, checks, "recheck", { anew: true })),
    ...(await runWorkspaceChecks(loop, worker, checks, "recheck")),
  ];
  return results.filter(({ passed }) => !passed);
}
