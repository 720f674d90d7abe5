import { clip, oneLine } from "../base/format.js";
import type { AgentEnd } from "../wire/agent.js";
import { namedChecks } from "./checks/state.js";
import type { Declaration } from "./completion-line.js";
import type { Outcome } from "./events.js";

const QUESTION_LENGTH = 4_000;

/** Why an attempt failed. `detail` goes into the next prompt. */
export type Fault = { reason: string; detail: string };

/** What the runner has found out about an iteration, once its agent has ended. */
export type Evidence = {
  end: AgentEnd;
  message: string;
  declaration: Declaration;
  /** The last good commit is no longer on the branch. */
  rewritten: boolean;
  /** Why the work cannot be accepted as it is, whatever the checks would say. */
  fault?: Fault;
  /** Some of the work is still uncommitted. */
  uncommitted?: boolean;
  /** This iteration changed something besides the backlog. */
  changed: boolean;
  /** This iteration or an earlier one changed something for this task. */
  worked: boolean;
  /** Whether the task can be done with no change, because a reviewer can confirm it or because no change is needed. */
  confirmable: boolean;
};

export type CheckVerdict = { name: string; passed: boolean; gating: boolean; why: string; output: string };

/** The iteration's result, if it is already decided without running any check. */
export function outcomeBeforeChecks(evidence: Evidence): Outcome | undefined {
  const { end, declaration, message } = evidence;
  if (evidence.rewritten)
    return { result: "failed", reason: "it rewrote or destroyed commits that were already checked, which was undone" };
  if (end.how === "crashed")
    return { result: "failed", reason: oneLine(end.why, 200), detail: end.why.length > 200 ? end.why : undefined };
  if (end.how !== "answered" && end.how !== "capped") return { result: "void", reason: end.why };
  if (declaration.is === "blocked") return { result: "gave-up", reason: oneLine(declaration.why, 500) };
  if (declaration.is === "question") {
    const question = clip(declaration.question, QUESTION_LENGTH);
    return { result: "gave-up", reason: `the agent asked: ${question}`, question };
  }
  if (evidence.fault) return { result: "failed", ...evidence.fault };
  if (declaration.is === "done") {
    return evidence.worked || evidence.confirmable
      ? undefined
      : { result: "failed", reason: "it declared the task done but changed nothing" };
  }
  if (evidence.changed) return undefined;
  // The next agent gets a larger share.
  if (end.how === "capped" && end.shares) return { result: "void", reason: end.why };
  const reason = end.how === "capped" ? `it changed nothing: ${end.why}` : "it changed nothing";
  // Often the message is a question, which the user should see.
  return { result: "failed", reason, detail: message.trim().slice(-2_000) || undefined };
}

/** The failure that these results amount to, if any. A check that was red before the work does not count. */
export function checksFailure(results: CheckVerdict[]): Outcome | undefined {
  const failed = results.filter(({ passed, gating }) => gating && !passed);
  if (failed.length === 0) return undefined;
  const failedChecks = failed.map(({ name }) => name);
  return {
    result: "failed",
    reason: `${namedChecks(failedChecks)} failed`,
    failedChecks,
    detail: failed.map(({ name, why, output }) => `${name}: ${why}\n${output}`.trimEnd()).join("\n\n"),
  };
}
