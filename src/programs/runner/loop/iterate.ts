import { agentForTask } from "../../../run/choose-agent.js";
import type { TaskState } from "../../../run/events.js";
import { workPrompt } from "../../../run/prompt.js";
import { nextIterationNumber, workerState } from "../../../run/workers.js";
import { clock } from "../clock.js";
import type { Worker } from "../crew/member.js";
import { push } from "../crew/transfer.js";
import { mergeWithUser } from "../landing/user-commits.js";
import { savedFeedback } from "../workspace/feedback.js";
import { callAgent } from "./call.js";
import { conclude } from "./conclude.js";
import type { Loop } from "./context.js";
import { keptWorkOn } from "./question.js";
import { refresh, setUp } from "./ready-worker.js";
import { moveToRescueRef } from "./rollback.js";

type Change = { head: string; tree: string; conflicts: string[] };

/** Has a fresh agent work on a task, from the branch's tip. */
export async function iterate(loop: Loop, worker: Worker, chosenTask: TaskState): Promise<void> {
  const { state, work } = loop;
  const { id, sync, kept } = chosenTask;
  const { cut, pending } = workerState(state, worker.id);
  // An agent that goes on with its context expects the files as it left them.
  if (cut?.task !== id || cut.isOutdated) await refresh(loop, worker);
  // The user's commits become uncommitted changes.
  const merge = sync && (async (tip: string) => ({ ...(await mergeWithUser(tip, sync)), head: tip }));
  const change = kept ? (tip: string) => keptWorkOn(tip, kept) : merge;
  if (change && pending !== id) {
    const files = await putInClone(loop, worker, change);
    worker.record({ type: "work.restored", task: id });
    if (files.length > 0) worker.record({ type: "work.conflicted", files });
  }
  await setUp(loop, worker);
  // A first setup that fails on the change rolls it back, and no agent must take the clone to hold it.
  if (change && workerState(state, worker.id).pending !== id) return;
  worker.notes = savedFeedback();
  const { head, tree, recentCommits } = await worker.run("begin", { notes: worker.notes });
  // The user may have sent another backlog in the meantime.
  const task = state.tasks.get(id);
  // Or they have taken back the commit that is now in the clone.
  if (task?.sync?.id !== sync?.id) return void (await moveToRescueRef(loop, worker, id));
  if (task?.status !== "open" || (loop.inbox.backlog && !sync)) return;
  const { conflicts: files } = workerState(state, worker.id);
  const conflicts = files && { files, restsOn: worker.restsOn };
  const prompt = workPrompt(work, state, task, loop.content, recentCommits, conflicts);
  const { title, attempts } = task;
  const iteration = nextIterationNumber(state);
  worker.record({ type: "iteration.started", iteration, task: id, title, attempt: attempts + 1, head, tree });
  const chosen = agentForTask(state, work, task, clock.now());
  const { end } = await callAgent(loop, worker, {
    ...chosen,
    role: "work",
    prompt,
    limits: work.policy.limits,
    task: id,
  });
  const wasHeldBack = end.how === "interrupted" && !workerState(state, worker.id).open?.result;
  await conclude(loop, worker, wasHeldBack ? end.why : undefined);
}

/** Puts a change on top of the commit on which the clone rests, and returns the files that conflict. */
async function putInClone(loop: Loop, worker: Worker, changeOn: (tip: string) => Promise<Change>): Promise<string[]> {
  const { restsOn, isDirty, ...from } = await worker.run("position", {});
  const { head, tree, conflicts } = await changeOn(restsOn);
  const tip = await push(loop.crew, worker, restsOn, { also: [head, tree] });
  const rescue = from.head === restsOn && !isDirty ? undefined : "left-behind";
  await worker.run("move", { ...tip, from, to: { head, tree }, rescue, keepsBacklog: false });
  await loop.source.writeBack?.(worker);
  worker.dueSetup ??= "again";
  return conflicts;
}
