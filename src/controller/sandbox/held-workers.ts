import { list } from "../../base/format.js";
import { applyEvent } from "../../run/reduce.js";
import { emptyState } from "../../run/state.js";
import { taskOf } from "../../run/workers.js";
import { memberName } from "../../wire/members.js";
import { readJournal } from "./journal.js";
import type { Sandbox } from "./sandbox.js";
import { readSummary } from "./status.js";

/**
 * The workers beyond `parallel` that the next run cannot do without, on an engine that frees the others. An interrupted
 * run needs all that it has used, and a new one those whose clones the last has left with a task's work.
 */
export async function findHeldWorkers(sandbox: Sandbox, parallel: number): Promise<number[]> {
  const { engine, identity } = sandbox;
  if (!engine.freeMembers) return [];
  const isSurplus = (member: unknown) => typeof member === "number" && member > parallel;
  const summary = (await engine.members(identity)).some(isSurplus) ? await readSummary(sandbox) : undefined;
  if (!summary || !isSurplus(summary.workerCount)) return [];

  const state = emptyState();
  await readJournal(sandbox, summary.number, (event) => applyEvent(state, event));
  const held = [...state.workers]
    .filter(([worker, its]) => isSurplus(worker) && (!state.ending || taskOf(its) !== undefined || its.landed))
    .map(([worker]) => worker)
    .sort((a, b) => a - b);
  if (held.length > 0)
    sandbox.inform(`also starting ${list(held.map(memberName))}, for the last run's unfinished work`);
  return held;
}
