import { count, list } from "../../../../base/format.js";
import { namedChecks } from "../../../../run/checks/state.js";
import type { Outcome } from "../../../../run/events.js";
import { newTask, SYNC_TASK } from "../../../../run/own-tasks.js";
import type { BranchAnswer, SyncRequest } from "../../../../wire/branch-request.js";
import { readRecord } from "../../workspace/record.js";
import type { Coordinator } from "../coordinator.js";
import { baseAfter, combine, countNew, isUpToDate, mergeWithUser } from "../user-commits.js";
import { compare, moveBranch, requireWanted } from "./change.js";

/** Brings the branch up to the user's commits. */
export async function sync(coordinator: Coordinator, request: SyncRequest): Promise<BranchAnswer> {
  const { state, spec } = coordinator;
  const { id, branch } = request;
  const base = baseAfter(request);
  if (await isUpToDate(state.good, request)) {
    if (base !== readRecord().base) await moveBranch(coordinator, id, { head: state.good, base, passed: [] });
    return { outcome: "unchanged", why: `it has all the commits of ${branch}` };
  }
  const { tree, conflicts } = await mergeWithUser(state.good, request);
  if (conflicts.length > 0) {
    return assign(coordinator, request, "conflict", {
      reason: `${branch} conflicts with its work, in ${list(conflicts, 10)}`,
    });
  }

  const { head, replayed, made } = await combine(state.good, request, tree);
  const hasOwnWork = head !== request.head;
  const { job } = spec.work;
  if (hasOwnWork && job !== "loop" && job !== "branch") {
    return {
      outcome: "refused",
      why: `its own work has to be checked on top of ${branch}, which \`sandbox sync\` does`,
    };
  }
  // A run that has not begun yet checks the user's commit as its starting point.
  const isStart = !hasOwnWork && job === "loop" && !state.ready && state.green.size === 0;
  const { passed, failed, regression } = await compare(coordinator, isStart ? undefined : head);
  if (regression && (hasOwnWork || job === "loop")) {
    return assign(coordinator, request, "red", {
      ...regression,
      reason: `${regression.reason} with the commits of ${branch}`,
    });
  }
  const unchecked = hasOwnWork && (passed.length === 0 || failed.length > 0);
  const added = await countNew(state.good, request);
  await moveBranch(coordinator, id, { head, base, passed, unchecked, replayed, made });
  const news = added > 0 ? `: ${count(added, "new commit")}` : "";
  const red = failed.length > 0 ? `, though ${namedChecks(failed)} failed` : "";
  return { outcome: "done", why: `brought up to date with ${branch}${news}${red}`, passed };
}

/** In a run, what keeps the user's commits from landing becomes a task. Outside one, nothing changes. */
function assign(
  coordinator: Coordinator,
  sync: SyncRequest,
  outcome: "conflict" | "red",
  { reason: why = "", detail }: Pick<Outcome, "reason" | "detail">,
): BranchAnswer {
  const { spec, ledger } = coordinator;
  if (spec.work.job !== "loop") return { outcome, why, detail };
  requireWanted(coordinator, sync.id);
  const added = { ...newTask(SYNC_TASK, `Bring in the commits of ${sync.branch}`), sync, reason: why, detail };
  ledger.append({ type: "sync.assigned", added });
  return { outcome: "assigned", why, detail };
}
