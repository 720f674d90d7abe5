import { clip, oneLine } from "../../../base/format.js";
import { together } from "../../../base/together.js";
import { stopOrWaitBeforeCall } from "../../../run/decide.js";
import type { Outcome, TaskState } from "../../../run/events.js";
import { checksFailure, type Evidence, outcomeBeforeChecks } from "../../../run/outcome.js";
import type { OpenIteration } from "../../../run/state.js";
import { clock } from "../clock.js";
import { backUpBranch, type Position } from "../workspace/branch.js";
import { commitsBetween } from "../workspace/git.js";
import { submoduleWork } from "../workspace/submodules.js";
import { changedFiles } from "../workspace/trees.js";
import { checksFor, runChecks } from "./checks.js";
import { commitBacklog } from "./commits.js";
import type { Loop } from "./context.js";
import { gatherEvidence } from "./evidence.js";
import { askForVerdict } from "./review.js";
import { findRisks } from "./risks/find.js";

/**
 * Finishes the open iteration once its agent has ended. Each step can be repeated, so this also resumes an iteration.
 * The iteration stays open while a reviewer that it needs is unavailable.
 */
export async function conclude(loop: Loop, open: OpenIteration, cutShort?: string): Promise<void> {
  const { journal, state } = loop;
  const task = state.tasks.get(open.task);
  const { evidence, at } = await gatherEvidence(loop, open);
  const abandoned = cutShort ?? (task?.status === "open" ? undefined : "the task is no longer open");
  const outcome: Outcome | undefined =
    task && !abandoned
      ? (outcomeBeforeChecks(evidence) ?? (await checkAndReview(loop, task, evidence, at)))
      : { result: "void", reason: abandoned };
  if (!outcome) return;

  let head = at.head;
  if (task && outcome.accepted) {
    head = await commitBacklog(loop, task, outcome.result === "done");
    [, outcome.accepted.commits] = await together(backUpBranch(head), commitsBetween(state.good, head));
    outcome.flags = [
      ...(await findRisks(state.good, head, loop.work.protect)),
      ...(await submoduleWork()).map(({ path }) => `the submodule ${path} has changes that are not in this branch`),
      ...at.omissions.map((line) => `not committed (${line})`),
    ];
  } else if (task && head !== state.good) {
    // A rejected tick that stayed in HEAD would come back with `git checkout`, and count as the next agent's "done".
    head = await commitBacklog(loop, task, false);
  }
  loop.denials.flush();
  if (evidence.uncommitted) outcome.uncommitted = true;
  journal.append({ type: "iteration.finished", iteration: open.iteration, task: open.task, head, ...outcome });
  await loop.source.writeBack?.();
}

/** Runs the checks, and asks a reviewer where one must agree. Returns undefined while that reviewer is unavailable. */
async function checkAndReview(
  loop: Loop,
  task: TaskState,
  evidence: Evidence,
  at: Position,
): Promise<Outcome | undefined> {
  const { state, work } = loop;
  const declaredDone = evidence.declaration.is === "done";
  // Finishing a goal or a prompt ends the run, so all checks run now, while an agent can still fix what fails.
  const files = declaredDone && state.openEnded ? undefined : await changedFiles(state.good, at.tree);
  const results = await runChecks(loop, checksFor(loop, files, declaredDone ? task : undefined), "iteration");
  const failure = checksFailure(results);
  if (failure) return failure;

  const passed = results.filter((result) => result.passed).map(({ name }) => name);
  const accepted = { passed, commits: [], worked: evidence.worked };
  if (!declaredDone) return { result: "progress", accepted };
  const role = reviewerRole(loop, evidence);
  if (!role) return { result: "done", accepted };

  if (stopOrWaitBeforeCall(state, work.policy.limits, clock.now())) return undefined;
  const answer = await askForVerdict(loop, role, task, at.head);
  if (answer.is === "later") return undefined;
  if (answer.is === "malformed")
    return { result: "failed", reason: `the reviewer gave no verdict: ${oneLine(answer.why, 200)}` };
  if (answer.value.accepted) return { result: "done", accepted };

  const detail = clip(answer.value.objections.map((objection) => `- ${objection}`).join("\n"), 12_000);
  if (role === "confirm")
    return { result: "failed", reason: "it changed nothing, and the reviewer did not find the work there", detail };
  // Sound work towards a goal stays, though the goal is not reached.
  if (role === "judge" && evidence.changed)
    return { result: "progress", reason: "the judge objects", detail, accepted };
  return { result: "failed", reason: `the ${role === "judge" ? "judge" : "reviewer"} objects`, detail };
}

function reviewerRole({ work, state }: Loop, { worked }: Evidence): "judge" | "confirm" | "accept" | undefined {
  if (work.source.from === "prompt") return undefined;
  if (state.openEnded) return "judge";
  if (!worked) return "confirm";
  return work.reviewEach ? "accept" : undefined;
}
