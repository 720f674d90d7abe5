import { reasonToBlock } from "../../../run/blocks.js";
import type { KeptWork, TaskState } from "../../../run/events.js";
import { workerState } from "../../../run/workers.js";
import type { Worker } from "../crew/member.js";
import { pull } from "../crew/transfer.js";
import { mergeTrees } from "../landing/merge.js";
import { ownCommits, rebase } from "../landing/replay.js";
import type { Loop } from "./context.js";
import { moveToRescueRef } from "./rollback.js";

// A task that has a question must free its worker. The coordinator keeps its work, so that any worker can go on with it.

export async function blockOnQuestion(loop: Loop, worker: Worker, { id, question }: TaskState): Promise<void> {
  if (workerState(loop.state, worker.id).pending === id) {
    const { head, tree, restsOn } = await worker.run("position", {});
    await pull(worker, [head, tree]);
    await moveToRescueRef(loop, worker, id, { base: restsOn, head, tree });
  }
  blockUnlessReopened(loop, worker, id, question);
}

/** The user may have answered while the task's work was being set aside. */
export function blockUnlessReopened({ state, work }: Loop, worker: Worker, id: string, question?: string): void {
  const task = state.tasks.get(id);
  const reason = task?.status === "open" ? reasonToBlock(state, task, work.policy.limits) : undefined;
  if (reason !== undefined) worker.record({ type: "task.blocked", task: id, reason, question });
}

/** The kept work on top of this commit. Where the two conflict, all of it is uncommitted. */
export async function keptWorkOn(tip: string, { base, head, tree }: KeptWork) {
  const merged = await mergeTrees({ base, ours: tip, theirs: tree });
  const replayed = merged.conflicts.length > 0 ? undefined : await rebase(await ownCommits(head, [base]), base, tip);
  return { ...merged, head: replayed?.head ?? tip };
}
