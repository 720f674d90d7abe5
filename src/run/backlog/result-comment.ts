import { count } from "../../base/format.js";
import { namedChecks } from "../checks/state.js";
import type { TaskState } from "../events.js";
import type { RunState } from "../state.js";

/** Whether the user has taken the task's work back, and nothing has been tried since. */
export function isJustRejected({ rejected, iterations }: TaskState): boolean {
  return rejected !== undefined && !iterations;
}

/** Tells a tracker of a task's last result. It holds no output of a check or an agent, since an issue may be public. */
export function resultComment(task: TaskState, state: RunState, branch: string): string {
  if (isJustRejected(task)) return `Its work was rejected, and taken off the branch ${branch}.\n\n${task.rejected}`;
  const commits = task.commits.map(({ hash, subject }) => `- ${hash} ${subject}`);
  const work = commits.length > 0 && `Commits on the branch ${branch}:\n${commits.join("\n")}`;
  if (task.question !== undefined && task.status !== "done") return [asking(task), work].filter(Boolean).join("\n\n");
  const checks = state.failedAttempts.findLast((attempt) => attempt.task === task.id)?.failedChecks;
  const why = checks ? `In the last attempt, ${namedChecks(checks)} failed.` : "`sandbox status` has the reason.";
  return [headline(task, state), task.reason && why, work].filter(Boolean).join("\n\n");
}

function asking({ id }: TaskState): string {
  return `The agent has a question. \`sandbox status\` shows it, and \`sandbox answer ${id} '...'\` answers it.`;
}

function headline({ status, attempts, unchecked, failedChecks }: TaskState, { failing }: RunState): string {
  if (status === "blocked") return "Blocked.";
  if (status === "open")
    return `Not finished yet${attempts > 0 ? `, after ${count(attempts, "failed attempt")}` : ""}.`;
  if (failedChecks) {
    return `The agent has finished, but ${namedChecks(failedChecks)} failed both with and without its work, so this issue stays open.`;
  }
  if (unchecked) return "Done. No check covered it.";
  return failing.size > 0 ? "Done. The checks that cover it pass, though others fail." : "Done. The checks pass.";
}
