import { workerState } from "../../../run/workers.js";
import type { Worker } from "../crew/member.js";
import { pull, push } from "../crew/transfer.js";
import type { Coordinator } from "./coordinator.js";
import { mergeTrees } from "./merge.js";
import { ownCommits, rebase } from "./replay.js";

/**
 * Puts a worker's clone on the branch's tip, with its own commits and uncommitted changes on top. Where those conflict
 * with the tip, they all become uncommitted changes with conflict markers, and the journal names the files.
 */
export async function catchUp(coordinator: Coordinator, worker: Worker): Promise<void> {
  const { crew, state, ledger, spec } = coordinator;
  const { good } = state;
  const { landed, pending } = workerState(state, worker.id);
  if (worker.restsOn === good && !landed) return;

  const { head, tree, restsOn, isDirty } = await worker.run("position", {});
  const isLanded = head === restsOn || head === landed;
  if (!isLanded || isDirty) await pull(worker, isDirty ? [head, tree] : [head]);
  const own = isLanded ? [] : await ownCommits(head, [restsOn, good, ...(landed ? [landed] : [])]);
  const base = own[0]?.parents[0] ?? head;
  let moved = await rebase(own, base, good);
  if (isDirty) moved = { ...moved, ...(await mergeTrees({ base, ours: good, theirs: tree })) };
  const { conflicts } = moved;

  // Changes that belong to no task, such as the user's in a shell, are only set aside.
  const isDropped = conflicts.length > 0 && pending === undefined;
  const to = { head: conflicts.length > 0 ? good : moved.head, tree: isDropped ? good : moved.tree };
  const rescue = conflicts.length > 0 ? `before-conflict-${pending ?? `in-worker-${worker.id}`}` : undefined;
  const tip = await push(crew, worker, good, { also: [to.head, to.tree], has: [head] });
  const whose = crew.workers.length > 1 && { worker: worker.id };
  if (conflicts.length > 0 && !isDropped) ledger.append({ type: "work.conflicted", files: conflicts, ...whose });
  const keepsBacklog = spec.work.job === "loop";
  const { hasChanged } = await worker.run("move", { ...tip, from: { head, tree }, to, rescue, keepsBacklog });
  worker.restsOn = good;
  if (hasChanged) worker.dueSetup ??= "again";
  if (isDropped) worker.notice("warning", `changes that conflict with the branch were set aside as rescue/${rescue}`);
  if (landed) ledger.append({ type: "worker.caught-up", ...whose });
}
