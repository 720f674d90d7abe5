import { list } from "../../../../base/format.js";
import type { BranchAnswer, BranchRequest } from "../../../../wire/branch-request.js";
import { readRecord } from "../../workspace/record.js";
import type { Coordinator } from "../coordinator.js";
import { revertTasks } from "../revert.js";
import { compare, moveBranch } from "./change.js";

/** Takes tasks back off the branch, unless a check fails without them. */
export async function reject(
  coordinator: Coordinator,
  request: Extract<BranchRequest, { do: "reject" }>,
): Promise<BranchAnswer> {
  const reverted = await revertTasks(coordinator.state, request);
  if ("outcome" in reverted) return reverted;
  const { head, made, tasks, later } = reverted;
  const { passed, failed, regression } = await compare(coordinator, head);
  if (regression) {
    return {
      outcome: "red",
      why: `${regression.reason} without ${list(tasks)}`,
      detail: regression.detail,
      dependants: later,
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
  return { outcome: "done", why: `took back ${list(tasks)}`, passed };
}
