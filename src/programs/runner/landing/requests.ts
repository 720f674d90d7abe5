import { count, list } from "../../../base/format.js";
import { activeChecks, namedChecks } from "../../../run/checks/state.js";
import type { EventBody, EventOf, Outcome, TaskState } from "../../../run/events.js";
import { checksFailure } from "../../../run/outcome.js";
import type { BranchAnswer, BranchRequest, SyncRequest } from "../../../wire/branch-request.js";
import { readRecord, saveRecord } from "../workspace/record.js";
import { isClean, namesOf, runCleanChecks, SETUP } from "./checks.js";
import type { Coordinator } from "./coordinator.js";
import { revertTasks } from "./reject.js";
import { keepTip } from "./repository.js";
import { asOfNow, baseAfter, combine, countNew, isUpToDate, mergeWithUser } from "./sync.js";

const SYNC_TASK = "sandbox-sync";

class Withdrawn extends Error {}

/** Does what the user has asked of the branch, and puts the answer into the job's journal. */
export async function answerRequest(coordinator: Coordinator, request: BranchRequest): Promise<BranchAnswer> {
  const { journal, state } = coordinator;
  const { id } = request;
  try {
    requireWanted(coordinator, id);
    journal.append({ type: "request.started", id });
    const answer = await (request.do === "sync"
      ? sync(coordinator, await asOfNow(state.good, request))
      : request.do === "reject"
        ? reject(coordinator, request)
        : verify(coordinator, request.commit));
    requireWanted(coordinator, id);
    journal.append({ type: "request.answered", id, ...answer });
    return answer;
  } catch (error) {
    if (!(error instanceof Withdrawn)) throw error;
    await keepTip(state.good);
    return { outcome: "refused", why: "the request was withdrawn" };
  }
}

/**
 * Call it right before a change goes into the journal. Nothing waits for I/O from there to the answer, so a request is
 * either withdrawn or carried out, and never both.
 */
function requireWanted({ journal }: Coordinator, id: string): void {
  if (journal.state.withdrawn.has(id)) throw new Withdrawn();
}

async function sync(coordinator: Coordinator, request: SyncRequest): Promise<BranchAnswer> {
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
  const empty = { dependsOn: [], verify: [], commits: [], flags: [], denied: [] };
  const title = `Bring in the commits of ${sync.branch}`;
  const added: TaskState = {
    id: SYNC_TASK,
    title,
    status: "open",
    human: false,
    attempts: 0,
    ...empty,
    sync,
    reason: why,
    detail,
  };
  ledger.append({ type: "sync.assigned", added });
  return { outcome: "assigned", why, detail };
}

async function reject(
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

async function verify(coordinator: Coordinator, commit: string): Promise<BranchAnswer> {
  const checks = activeChecks(coordinator.checks, coordinator.state).map((check) => ({ ...check, gating: true }));
  const results = await runCleanChecks(coordinator, commit, checks, "request");
  const { reason, detail } = checksFailure(results) ?? {};
  if (reason) return { outcome: "red", why: reason, detail };
  const skipped = checks.filter((check) => !isClean(coordinator, check)).map(({ name }) => name);
  const partly = skipped.length > 0 ? `, but ${namedChecks(skipped)} can only run in an agent's workspace` : "";
  const why = `${results.length > 0 ? "the checks pass" : "no check has run"}${partly}`;
  return { outcome: results.length > 0 ? "done" : "unchanged", why, passed: namesOf(results, true) };
}

/** Checks a commit, if one is given. A `regression` is a failure that the branch's present tip does not have. */
async function compare(coordinator: Coordinator, commit: string | undefined) {
  const { state } = coordinator;
  const checks = activeChecks(coordinator.checks, state).map((check) => ({ ...check, gating: true }));
  const results = commit ? await runCleanChecks(coordinator, commit, checks, "request") : [];
  const failed = namesOf(results, false);
  const again = checks.filter(({ name }) => failed.includes(name));
  const passing = [SETUP, ...namesOf(await runCleanChecks(coordinator, state.good, again, "recheck"), true)];
  const regression = checksFailure(results.filter(({ name }) => passing.includes(name)));
  return { passed: namesOf(results, true), failed, regression };
}

async function moveBranch(
  coordinator: Coordinator,
  request: string,
  move: Omit<EventOf<"branch.moved">, "v" | "seq" | "time" | "type">,
  more: EventBody[] = [],
): Promise<void> {
  await keepTip(move.head);
  requireWanted(coordinator, request);
  coordinator.ledger.append({ type: "branch.moved", ...move }, ...more);
  saveRecord({ ...readRecord(), base: move.base });
}
