import { list } from "../../../base/format.js";
import type { Input, Output } from "../operations.js";
import { moveOn, position, rollBackTo } from "../workspace/branch.js";
import { collectFeedback } from "../workspace/feedback.js";
import { isAncestor } from "../workspace/git.js";
import { flattenNested } from "../workspace/nested.js";
import { restsOn } from "../workspace/record.js";
import { repairRepository } from "../workspace/repair.js";
import { hasWork } from "../workspace/sent.js";
import { unfinishedOperation } from "../workspace/unfinished-merge.js";
import type { Context } from "./context.js";
import { markersFault, reasonToUndo, undoneFault } from "./faults.js";

// What is done in a clone once its agent has ended.

export async function inspect({ log }: Context, { notes, heading }: Input<"inspect">): Promise<Output<"inspect">> {
  // This is read first, because the repair removes the files that show it.
  const unfinished = unfinishedOperation();
  const damage = await repairRepository(restsOn());
  if (damage) log.notice("warning", damage);
  return { unfinished, isDamaged: damage !== undefined, entry: await collectFeedback(restsOn(), notes, heading) };
}

export async function screen({ log }: Context, input: Input<"screen">): Promise<Output<"screen">> {
  const { start, unfinished, isDamaged, run, iteration } = input;
  const good = restsOn();
  let { at, flattened } = await flattenNested(await position(good), good);
  if (flattened.length > 0)
    log.notice("warning", `committed as plain files, without their own history: ${list(flattened)}`);

  const rewritten = isDamaged || !(await isAncestor(good, at.head));
  const undo = rewritten ? undefined : await reasonToUndo(good, at, unfinished);
  let rescue: string | undefined;
  if (rewritten || undo) {
    const name = `run-${run}-${rewritten ? "rewritten" : "undone"}-${iteration}`;
    rescue = await rollBackTo(await position(good), isDamaged ? { head: good, tree: good } : start, name);
    at = await position(good);
  }
  const fault = undo && rescue ? undoneFault(undo, rescue) : await markersFault(good, at);
  const needsCommit = !fault && (await hasWork(at.head, at.tree));
  if (!needsCommit) await moveOn(at);
  return { rewritten, rescue, fault, needsCommit, changed: await hasWork(start.tree, at.tree) };
}
