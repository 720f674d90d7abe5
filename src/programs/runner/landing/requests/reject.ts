import { list } from "../../../../base/format.js";
import { gatingChecks } from "../../../../run/checks/scope.js";
import { checksFailure } from "../../../../run/outcome.js";
import { begunTasks } from "../../../../run/workers.js";
import type { BranchAnswer, RejectRequest } from "../../../../wire/branch-request.js";
import { readRecord } from "../../workspace/record.js";
import { runCleanChecks, SETUP } from "../checks.js";
import type { Coordinator } from "../coordinator.js";
import { dependantsOf, revertTasks } from "../revert.js";
import { compare, moveBranch, requireWanted } from "./change.js";

/** Takes tasks back off the branch, unless a check fails without them. */
export async function reject(coordinator: Coordinator, request: RejectRequest): Promise<BranchAnswer> {
  const { state } = coordinator;
  const reverted = await revertTasks(state, request);
  if ("outcome" in reverted) return reverted;
  const { head, made, tasks, later } = reverted;
  const { passed, failed, regression } = await compare(coordinator, head);
  if (regression) {
    return {
      outcome: "red",
      why: `${regression.reason} without ${list(tasks)}`,
      detail: regression.detail,
      dependants: await firstDependant(coordinator, request, later, regression.failedChecks ?? []),
    };
  }
  const whyOf = (task: string) =>
    task === request.task ? request.why : `it rested on ${request.task}: ${request.why}`;
  await moveBranch(
    coordinator,
    request.id,
    { head, made, base: readRecord().base, passed, unchecked: passed.length === 0 || failed.length > 0 },
    tasks.map((task) => ({ type: "task.rejected", task, why: whyOf(task) })),
  );
  const begun = dependantsOf(state, tasks).filter((id) => begunTasks(state).includes(id));
  return { outcome: "done", why: `took back ${list(tasks)}`, passed, begun };
}

/**
 * Finds by bisection the first of the later tasks with which these checks fail. There is none where they fail without
 * them all. Where the later tasks cannot be taken back in that way, any of them may be the one.
 */
async function firstDependant(coordinator: Coordinator, request: RejectRequest, later: string[], failed: string[]) {
  const { state } = coordinator;
  const checks = gatingChecks(coordinator.checks, state).filter(
    ({ name }) => failed.includes(name) || failed.includes(SETUP),
  );
  // The checks fail with the first `red` of the later tasks, and pass with the first `green`.
  let [green, red] = [-1, later.length];
  while (red - green > 1) {
    requireWanted(coordinator, request.id);
    const kept = Math.floor((green + red) / 2);
    const reverted = await revertTasks(state, { ...request, also: [...request.also, ...later.slice(kept)] });
    if ("outcome" in reverted) return later;
    if (checksFailure(await runCleanChecks(coordinator, reverted.head, checks, "recheck"))) red = kept;
    else green = kept;
  }
  return later.slice(Math.max(0, red - 1), red);
}
