import { clip, oneLine } from "../../../base/format.js";
import { together } from "../../../base/together.js";
import { coveringChecks, verifyChecks } from "../../../run/checks/scope.js";
import type { Outcome, Submission, TaskState } from "../../../run/events.js";
import { checksFailure, type Evidence, outcomeBeforeChecks } from "../../../run/outcome.js";
import { isOwnTask } from "../../../run/own-tasks.js";
import { stopOrWaitBeforeCall } from "../../../run/stops.js";
import { begunTasks, OUTDATED, type QueuedWork, workerState } from "../../../run/workers.js";
import type { SyncRequest } from "../../../wire/branch-request.js";
import { clock } from "../clock.js";
import type { Worker } from "../crew/member.js";
import { pull, push } from "../crew/transfer.js";
import { namesOf, runsInChecker, runWorkspaceChecks } from "../landing/checks.js";
import { mergeWithUser } from "../landing/user-commits.js";
import type { Loop } from "./context.js";
import { type Gathered, gatherEvidence } from "./evidence.js";
import { finishUnlanded } from "./finish.js";
import { statusCommit } from "./messages.js";
import { setUp } from "./ready-worker.js";
import { askForVerdict } from "./review.js";

/**
 * Goes on with a worker's open iteration once its agent has ended: its work fails, stays, or joins the landing queue.
 * Each step can be repeated, so this also resumes an iteration.
 */
export async function conclude(loop: Loop, worker: Worker, cutShort?: string): Promise<void> {
  const { state } = loop;
  if (!cutShort) await setUp(loop, worker);
  const { open } = workerState(state, worker.id);
  if (!open) return;
  const task = state.tasks.get(open.task);
  const closed = task?.status === "open" ? undefined : "the task is no longer open";
  const abandoned = cutShort ?? (open.isOutdated ? OUTDATED : closed);
  if (task && !abandoned && open.queued) return review(loop, task, { ...open, queued: open.queued, worker: worker.id });

  const gathered = await gatherEvidence(loop, worker, open);
  const { evidence, head } = gathered;
  const outcome: Outcome | undefined =
    task && !abandoned
      ? (outcomeBeforeChecks(evidence) ?? (await submit(loop, worker, task, gathered)))
      : { result: "void", reason: abandoned };
  if (!outcome) return;
  await finishUnlanded(
    loop,
    { ...open, worker: worker.id },
    { ...outcome, uncommitted: evidence.uncommitted || undefined },
    head,
  );
}

/** Hands sound work to the landing queue. Returns the iteration's outcome instead if the work stays in the worker. */
async function submit(loop: Loop, worker: Worker, task: TaskState, gathered: Gathered): Promise<Outcome | undefined> {
  const { state, work, source } = loop;
  const { evidence, omissions } = gathered;
  const done = evidence.declaration.is === "done";
  // A task's commits are to lie together, so among several workers they land only once the task is done.
  const isAmongOthers = (work.policy.parallel ?? 1) > 1 || begunTasks(state).length > 1;
  if (!done && (task.sync || (isAmongOthers && !state.openEnded))) return { result: "progress" };

  const needsFiles = loop.checks.some((check) => !runsInChecker(loop, check)) && !(done && state.openEnded);
  const files = needsFiles ? (await worker.run("changedFiles", {})).files : undefined;
  const checks = [...coveringChecks(loop.checks, state, files), ...(done ? verifyChecks(task) : [])];
  const results = await runWorkspaceChecks(loop, worker, checks, "iteration");
  const failure = checksFailure(results);
  if (failure) return failure;

  await source.writeBack?.(worker, done ? task.id : undefined);
  const { head } = await worker.run("commitStatus", { ...statusCommit(loop, task, done), isDetached: true });
  const base = worker.restsOn;
  const sinceTree = task.sync && (await sendMerged(loop, worker, task.sync));
  const [{ flags, lfs }] = await together(
    worker.run("findRisks", { head, protect: work.protect, sinceTree }),
    pull(worker, [head]),
  );
  worker.lfs = new Set(lfs);
  const submission: Submission = {
    base,
    head,
    outcome: {
      result: done ? "done" : "progress",
      flags: [...flags, ...omissions.map((line) => `not committed (${line})`)],
    },
    worked: evidence.worked,
    changed: evidence.changed,
    passed: namesOf(results, true),
    review: done && !task.sync ? reviewerRole(loop, task, evidence) : undefined,
  };
  worker.record({ type: "landing.queued", task: task.id, submission });
  return undefined;
}

/** The user's own changes are no risk to flag, so the agent's are told from them by the plain merge. */
async function sendMerged({ crew }: Loop, worker: Worker, request: SyncRequest): Promise<string> {
  const { tree } = await mergeWithUser(worker.restsOn, request);
  await push(crew, worker, worker.restsOn, { also: [tree] });
  return tree;
}

function reviewerRole({ work, state }: Loop, task: TaskState, { worked }: Evidence): Submission["review"] {
  if (state.openEnded && !isOwnTask(task)) return work.source.from === "prompt" ? undefined : "judge";
  if (!worked) return "confirm";
  return work.reviewEach ? "accept" : undefined;
}

/** Asks the reviewer about work that has passed its checks. The iteration stays open while that one is unavailable. */
async function review(loop: Loop, task: TaskState, open: QueuedWork): Promise<void> {
  const { review: role, seq, groupSize, ...submission } = open.queued;
  if (!role || stopOrWaitBeforeCall(loop.state, loop.work.policy.limits, clock.now(), { inIteration: true })) return;
  const worker = loop.crew.worker(open.worker);
  const requeue = (outcome: Outcome) =>
    worker.record({ type: "landing.queued", task: task.id, submission: { ...submission, outcome } });
  const fail = (reason: string, detail?: string) => finishUnlanded(loop, open, { result: "failed", reason, detail });

  const answer = await askForVerdict(loop, worker, role, task, submission);
  if (answer.is === "later") return;
  if (answer.is === "malformed") return fail(`the reviewer gave no verdict: ${oneLine(answer.why, 200)}`);
  if (answer.value.accepted) return requeue(submission.outcome);

  const detail = clip(answer.value.objections.map((objection) => `- ${objection}`).join("\n"), 12_000);
  if (role === "confirm") return fail("it changed nothing, and the reviewer did not find the work there", detail);
  // Sound work towards a goal stays, though the goal is not reached.
  if (role === "judge" && submission.changed) {
    return requeue({ ...submission.outcome, result: "progress", reason: "the judge objects", detail });
  }
  return fail(`the ${role === "judge" ? "judge" : "reviewer"} objects`, detail);
}
