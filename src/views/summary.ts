import { count, dollars, duration, list } from "../base/format.js";
import { allowCommand } from "../egress/network-faults.js";
import { dropNotice, flakeWarning, rescueRef, type TaskInRun, whyOpen } from "../report/phrases.js";
import { answerCommand, isAsking } from "../run/blocks.js";
import { type CheckSummary, namedChecks, whyUnchecked } from "../run/checks/state.js";
import { isFailure, type StopReason } from "../run/results.js";
import { countTasks, type RunSummary } from "../run/summary.js";
import { block, type Line, line } from "./line.js";
import { pullLines } from "./pull-request.js";
import { questionLines } from "./steering.js";

const OPEN_SHOWN = 10;

/** How a run ended, or how far it has come. */
export function summaryLines(name: string, run: RunSummary): Line[] {
  const { tasks, stopReason } = run;
  const done = tasks.filter(({ status, sync }) => status === "done" && !sync);
  const doneNow = done.filter(({ settledIn }) => settledIn === run.number);
  const asking = tasks.filter(isAsking);
  const blocked = tasks.filter((task) => task.status === "blocked" && !isAsking(task));
  const open = tasks.filter(({ status }) => status === "open");
  const before = done.length - doneNow.length;
  return [
    ...(stopReason ? [ending(run, stopReason), ...block(run.detail, "  │ ")] : []),
    line(`  ${figures(run)}`),
    ...(run.checks ? checkLines(run.checks) : []),
    ...(run.pullRequest ? pullLines(run.pullRequest) : []),
    ...group(
      `Done: ${done.length} of ${countTasks(tasks).total}${before ? ` (${before} before this run)` : ""}`,
      tasks,
    ),
    ...doneNow.flatMap((task) => [
      task.unchecked
        ? line(`  ✓ ${titled(task)} (unchecked: ${whyUnchecked(task.failedChecks)})`, "warning")
        : line(`  ✓ ${titled(task)}`, "good"),
      ...flagsOf(task),
    ]),
    ...group(`Questions for you: ${asking.length}`, asking),
    ...asking.flatMap((task) => [
      line(`  ? ${titled(task)}`, "warning"),
      ...questionLines(task.question ?? "", answerCommand(name, task.id), "      "),
      ...traces(name, task),
    ]),
    ...group(`Blocked: ${blocked.length}`, blocked),
    ...blocked.flatMap((task) => [
      line(`  ✗ ${titled(task)}`, "bad"),
      ...block(task.reason ?? "the backlog marks it as blocked", "      "),
      ...traces(name, task),
    ]),
    ...group(`Left open: ${open.length}`, open),
    ...openLines(name, run, open),
  ];
}

function ending({ number, why }: RunSummary, reason: StopReason): Line {
  const tone = reason === "done" ? "good" : isFailure(reason) ? "bad" : "warning";
  return line(`Run ${number} ended (${reason}): ${why}`, tone);
}

function figures({ iterations, ms, cost, tokens, models }: RunSummary): string {
  const used = tokens.input + tokens.output;
  return [
    `${count(iterations, "iteration")} in ${duration(ms)}`,
    cost === null ? "no cost reported" : `cost ${dollars(cost)}`,
    ...(used > 0 ? [`${used.toLocaleString("en")} tokens`] : []),
    ...(models ? [`by ${list(models)}`] : []),
  ].join(", ");
}

function group(title: string, tasks: TaskInRun[]): Line[] {
  return tasks.length > 0 ? [line(title, "heading")] : [];
}

function titled({ id, title }: TaskInRun): string {
  return `${id}: ${title}`;
}

function flagsOf({ flags }: TaskInRun): Line[] {
  return flags.map((flag) => line(`      flagged: ${flag}`, "warning"));
}

function traces(name: string, task: TaskInRun): Line[] {
  const { rescue, denied } = task;
  return [
    ...(rescue ? [line(`      its work is in ${rescueRef(name, rescue)}`)] : []),
    ...(denied.length > 0
      ? [line(`      The proxy refused hosts that this task asked for. To allow them: ${allowCommand(denied, name)}`)]
      : []),
    ...flagsOf(task),
  ];
}

function openLines(name: string, run: RunSummary, open: TaskInRun[]): Line[] {
  // Tasks with something to tell are never cut from a long list.
  const shown = open.filter(
    (task, index) => index < OPEN_SHOWN || task.reason || task.waitingForClaims || task.flags.length > 0,
  );
  const rest = open.length - shown.length;
  return [
    ...shown.flatMap((task) => [line(`  · ${titled(task)} (${whyOpen(run, task)})`), ...traces(name, task)]),
    ...(rest > 0 ? [line(`  and ${rest} more: sandbox status ${name} --json`, "quiet")] : []),
  ];
}

/** What to do about a run that has ended. */
export function nextSteps(name: string, run: RunSummary): Line[] {
  const report = line(`See what needs you, and what is safe to merge: sandbox report ${name}`);
  return [...(run.iterations > 0 ? [report] : []), ...stepsForWorkLeft(name, run)];
}

function stepsForWorkLeft(name: string, { stopReason, tasks }: RunSummary): Line[] {
  if (stopReason === "blocked") {
    const holders = new Set(tasks.flatMap((task) => task.waitingForClaims?.map(({ sandbox }) => sandbox) ?? []));
    const merge = line(
      `When no run is going on in ${list([...holders])}, merge that work and ${name}'s, then: sandbox up ${name}`,
    );
    const blocked = tasks.filter(({ status }) => status === "blocked");
    const answer = blocked.some(isAsking) ? [line(`Once you have answered, go on with: sandbox up ${name}`)] : [];
    const command =
      blocked.length > 0 ? `Try again: sandbox up ${name} --retry` : `Then go on with: sandbox up ${name}`;
    const again = [line(`See what was tried: sandbox logs ${name}`), line(command)];
    const retry = answer.length > 0 && blocked.every(isAsking) ? answer : [...answer, ...again];
    if (holders.size === 0) return retry;
    return blocked.length > 0 ? [...retry, merge] : [merge];
  }
  return exitCodeOf(stopReason) === 3 ? [line(`Go on with: sandbox up ${name}`)] : [];
}

export function exitCodeOf(reason: StopReason | null): number {
  if (reason === "done") return 0;
  return isFailure(reason) || reason === null ? 1 : 3;
}

function checkLines({ red, flaky, dropped }: CheckSummary): Line[] {
  return [
    ...red.map(({ name, cause }) => line(`  ${namedChecks([name])} is red${cause ? `: ${cause}` : ""}`, "warning")),
    ...flaky.map((name) => line(`  ${flakeWarning(name)}`, "warning")),
    ...dropped.map((name) => line(`  ${dropNotice(name)}`)),
  ];
}
