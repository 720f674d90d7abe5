import { SandboxError } from "../../../base/errors.js";
import { excerpt } from "../../../run/checks/excerpt.js";
import { activeChecks, isRed, namedChecks, suspectedCause } from "../../../run/checks/state.js";
import type { TaskState } from "../../../run/events.js";
import { position, restore } from "../workspace/branch.js";
import { type CheckResult, runChecks } from "./checks.js";
import type { Loop } from "./context.js";
import { moveToRescueRef, resetAfterRollback } from "./rollback.js";

const EXCERPT_LINES = 12;
const OUTSIDE_CAUSE = "it had passed on the same commit, so the cause lies outside the commits";

/**
 * Blocks a task, unless the checks that held it back also fail on the last good commit. Then the task gets its work and
 * its attempts back, and those checks gate nothing until they pass again, so that no check excuses a task twice in a row.
 */
export async function blockOrExcuse(loop: Loop, task: TaskState, reason: string): Promise<void> {
  const { journal, state, work } = loop;
  const failed = (task.failedChecks ?? []).filter((name) => !isRed(state, name) && !state.dropped.has(name));
  const before = state.pending ? await position(state.good) : undefined;
  if (before) await moveToRescueRef(loop, task.id);

  const broken = await failingOnGood(loop, failed);
  const isUnexplained = broken.some(({ name }) => !suspectedCause(state, name));
  for (const { name } of broken) {
    journal.append({ type: "check.broken", name, cause: suspectedCause(state, name) ?? OUTSIDE_CAUSE });
  }
  const names = namedChecks(broken.map(({ name }) => name));

  if (broken.length === 0 || broken.length < failed.length) {
    journal.append({ type: "task.blocked", task: task.id, reason });
  } else {
    const excuse = `${names} failed without this task's work too, so that no longer holds it back`;
    journal.append({ type: "task.excused", task: task.id, reason: excuse, restored: before !== undefined });
    // The journal comes first, so that a kill never leaves work on the branch that it does not know of.
    if (before) await restore(before);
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
async function failingOnGood(loop: Loop, names: string[]): Promise<CheckResult[]> {
  const checks = activeChecks(loop.work.checks, loop.state).filter(({ name }) => names.includes(name));
  if (checks.length === 0) return [];
  if (loop.state.rolledBack) await resetAfterRollback(loop);
  const planned = checks.map((check) => ({ ...check, gating: false }));
  return (await runChecks(loop, planned, "recheck")).filter(({ passed }) => !passed);
}
