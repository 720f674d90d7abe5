import { agentForTask } from "../../../run/choose-agent.js";
import type { TaskState } from "../../../run/events.js";
import { workPrompt } from "../../../run/prompt.js";
import { nextIterationNumber, workerState } from "../../../run/workers.js";
import type { SyncRequest } from "../../../wire/branch-request.js";
import { clock } from "../clock.js";
import type { Worker } from "../crew/member.js";
import { push } from "../crew/transfer.js";
import { mergeWithUser } from "../landing/sync.js";
import { savedFeedback } from "../workspace/feedback.js";
import { callAgent } from "./call.js";
import { conclude } from "./conclude.js";
import type { Loop } from "./context.js";
import { refresh, setUp } from "./ready-worker.js";

/** Has a fresh agent work on a task, from the branch's tip. */
export async function iterate(loop: Loop, worker: Worker, task: TaskState): Promise<void> {
  const { state, work } = loop;
  const { cut, pending } = workerState(state, worker.id);
  // An agent that goes on with its context expects the files as it left them.
  let conflicts = cut?.task === task.id ? [] : await refresh(loop, worker);
  if (task.sync && pending !== task.id) conflicts = await mergeIn(loop, worker, task.sync);
  await setUp(loop, worker);
  worker.notes = savedFeedback();
  const { head, tree, recentCommits } = await worker.run("begin", { notes: worker.notes });
  const prompt = workPrompt(work, state, task, loop.content, recentCommits, conflicts);
  const { id, title, attempts } = task;
  const iteration = nextIterationNumber(state);
  worker.record({ type: "iteration.started", iteration, task: id, title, attempt: attempts + 1, head, tree });
  const chosen = agentForTask(state, work, task, clock.now());
  await callAgent(loop, worker, { ...chosen, role: "work", prompt, limits: work.policy.limits, task: id });
  await conclude(loop, worker);
}

/** Puts the user's commits into the working tree as uncommitted changes, and returns the files that conflict. */
async function mergeIn(loop: Loop, worker: Worker, request: SyncRequest): Promise<string[]> {
  const { restsOn, isDirty, ...from } = await worker.run("position", {});
  const { tree, conflicts } = await mergeWithUser(restsOn, request);
  const tip = await push(loop.crew, worker, restsOn, { also: [tree] });
  const rescue = from.head === restsOn && !isDirty ? undefined : "left-behind";
  await worker.run("move", { ...tip, from, to: { head: restsOn, tree }, rescue, keepsBacklog: false });
  await loop.source.writeBack?.(worker);
  worker.dueSetup ??= "again";
  return conflicts;
}
