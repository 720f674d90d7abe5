import { list } from "../../../base/format.js";
import { coveringChecks, type PlannedCheck, verifyChecks } from "../../../run/checks/scope.js";
import { namedChecks } from "../../../run/checks/state.js";
import { unmetDependencies } from "../../../run/claims.js";
import type { EventBody, Outcome, TaskState } from "../../../run/events.js";
import { checksFailure } from "../../../run/outcome.js";
import { type QueuedWork, workerState } from "../../../run/workers.js";
import { unlessLost } from "../crew/crew.js";
import type { Loop } from "../loop/context.js";
import { finishUnlanded } from "../loop/finish.js";
import { commitsBetween } from "../workspace/git.js";
import { readRecord, saveRecord } from "../workspace/record.js";
import { namesOf, runCleanChecks, SETUP } from "./checks.js";
import { withHeldFilesOf } from "./merge.js";
import { ownCommits, rebase } from "./replay.js";
import { filesBetween, IN_BRANCH, keepTip } from "./repository.js";
import { baseAfter, type Combined, combine } from "./user-commits.js";

/** A task's work, as it lies on the tip or on the work before it in its group. */
type Stacked = QueuedWork & Omit<Combined, "head"> & { state: TaskState; from: string; to: string };

const IGNORED_FILES =
  "The checks ran in a fresh clone after setup, with nothing of your home folder or databases. It lacks your clone's changes to these ignored files:";

/** Puts a group's work on the tip, checks it there, and moves the branch. This is how every task's work gets there. */
export async function land(loop: Loop, group: QueuedWork[]): Promise<void> {
  const { journal, state } = loop;
  const stack = await stackUp(loop, group);
  const [first] = stack;
  const top = stack.at(-1)?.to;
  if (!first || !top) return;
  const tasks = stack.map(({ task }) => task);
  const isChecked = stack.length === 1 && first.queued.checkedOn === state.good;
  if (!isChecked) journal.append({ type: "landing.started", tasks });

  // What an install has generated from an earlier commit must not be what blocks a task.
  const isLastChance = ({ state: { attempts } }: Stacked) =>
    attempts > 0 && attempts + 1 >= loop.work.policy.limits.attempts;
  const checks = isChecked ? [] : await checksOf(loop, stack, top);
  const results = await runCleanChecks(loop, top, checks, "iteration", { anew: stack.some(isLastChance) });
  // The user may have changed a task during the checks. The rest of its group stays in the queue.
  if (stack.some(({ worker }) => workerState(state, worker).open?.isOutdated)) return;
  const failure = checksFailure(results);
  if (failure && stack.length > 1) return journal.append({ type: "landing.split", tasks });
  if (failure) return sendBack(loop, first, failure, checks);

  const passed = namesOf(results, true);
  if (!first.queued.review)
    return accept(
      loop,
      stack,
      top,
      checks.filter(({ name }) => passed.includes(name)),
    );
  const { seq, groupSize, ...queued } = first.queued;
  const submission = { ...queued, passed: [...queued.passed, ...passed], checkedOn: state.good };
  loop.crew.worker(first.worker).record({ type: "landing.queued", task: first.task, submission });
}

/** Work that conflicts only with earlier work of its group stays in the queue, since that may yet fail. */
async function stackUp(loop: Loop, group: QueuedWork[]): Promise<Stacked[]> {
  const stack: Stacked[] = [];
  for (const work of group) {
    const task = loop.state.tasks.get(work.task);
    if (task?.status !== "open" || unmetDependencies(loop.state, task).length > 0) {
      await finishUnlanded(loop, work, { result: "void", reason: "the task can no longer be worked on" });
      continue;
    }
    const from = stack.at(-1)?.to ?? loop.state.good;
    const { base, head } = work.queued;
    const { conflicts, ...rebased } = await rebase(await ownCommits(head, [base]), base, from);
    if (conflicts.length === 0 && task.sync) {
      const tree = await withHeldFilesOf(task.sync.head, `${rebased.head}^{tree}`);
      const { head: to, replayed, made } = await combine(from, task.sync, tree);
      stack.push({ ...work, state: task, from, to, replayed, made });
    } else if (conflicts.length === 0) stack.push({ ...work, state: task, from, to: rebased.head });
    else if (stack.length === 0) {
      const reason = `it conflicts with work that landed first, in ${list(conflicts, 10)}`;
      await finishUnlanded(loop, work, { result: "progress", lostRace: true, reason });
    }
  }
  return stack;
}

async function checksOf(loop: Loop, stack: Stacked[], top: string): Promise<PlannedCheck[]> {
  const { state } = loop;
  const done = stack.filter(({ queued }) => queued.outcome.result === "done");
  // Finishing a goal or a prompt ends the run, so all checks run now, while an agent can still fix what fails.
  const runsAll = done.some((work) => state.openEnded || work.state.sync);
  const covering = async (from: string, to: string) =>
    coveringChecks(loop.checks, state, runsAll ? undefined : await filesBetween(from, to));
  const all = await covering(state.good, top);
  const own = stack.length > 1 ? await Promise.all(stack.map(({ from, to }) => covering(from, to))) : [all];
  // A check says nothing of a task whose files it does not cover, though that is in its group.
  const tasksOf = (name: string) =>
    stack.flatMap(({ task }, index) => (own[index]?.some((check) => check.name === name) ? task : []));
  return [
    ...all.map((check) => ({ ...check, tasks: tasksOf(check.name) })),
    ...done.flatMap((work) => verifyChecks(work.state)),
  ];
}

/** Returns failed work to its agent. If it passes without the work that landed first, no attempt is counted. */
async function sendBack(loop: Loop, work: Stacked, failure: Outcome, checks: PlannedCheck[]): Promise<void> {
  const { failedChecks = [], detail } = failure;
  if (work.queued.base !== work.from && !work.state.sync) {
    const failed = checks.filter(({ name }) => failedChecks.includes(name) || failedChecks.includes(SETUP));
    if (!checksFailure(await runCleanChecks(loop, work.queued.head, failed, "recheck"))) {
      const reason = `${namedChecks(failedChecks)} failed together with work that landed first, though not without it`;
      return finishUnlanded(loop, work, { result: "progress", lostRace: true, reason, detail });
    }
  }
  const { files = [] } = (await unlessLost(loop.crew, loop.crew.worker(work.worker).run("ignoredFiles", {}))) ?? {};
  const hint = files.length > 0 ? `\n\n${IGNORED_FILES}\n${files.join("\n")}` : "";
  return finishUnlanded(loop, work, { ...failure, detail: `${detail}${hint}` });
}

/** The events go in with one write, so that the branch never stands at a commit that was only checked among others. */
async function accept({ journal, crew }: Loop, stack: Stacked[], top: string, passed: PlannedCheck[]): Promise<void> {
  const events: EventBody[] = [];
  for (const { state: task, queued, iteration, worker, from, to, replayed, made } of stack) {
    const own = passed.flatMap(({ name, tasks }) => (tasks?.includes(task.id) ? name : []));
    const commits = task.sync ? [] : await commitsBetween(from, to, IN_BRANCH);
    const accepted = { passed: [...new Set([...queued.passed, ...own])], commits, worked: queued.worked };
    if (task.sync)
      events.push({ type: "branch.moved", head: to, base: baseAfter(task.sync), passed: [], replayed, made });
    events.push({
      type: "iteration.finished",
      ...(crew.workers.length > 1 && { worker }),
      iteration,
      task: task.id,
      head: to,
      base: queued.head,
      ...queued.outcome,
      accepted,
    });
  }
  await keepTip(top);
  journal.append(...events);
  for (const { state: task } of stack) if (task.sync) saveRecord({ ...readRecord(), base: baseAfter(task.sync) });
}
