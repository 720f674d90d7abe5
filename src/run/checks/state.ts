import * as z from "zod";
import { list } from "../../base/format.js";
import type { Check } from "../../wire/spec.js";
import type { EventOf, RunEvent, TaskState } from "../events.js";
import type { RunState } from "../state.js";
import { taskOf, workerState } from "../workers.js";

// The part of the reducer that tracks checks, and the questions that can be asked of its state.

export const checkSummarySchema = z.object({
  /** The checks that fail on the last good commit. `cause` is known for one that turned red during the run. */
  red: z.array(z.object({ name: z.string(), cause: z.string().optional() })),
  /** The checks that failed, and then passed on the same commit. */
  flaky: z.array(z.string()),
  /** The checks that were only inferred from CI, and were red at the start. */
  dropped: z.array(z.string()),
  /** The latest good commit on which a check was red, or that no check covered. */
  lastUnchecked: z.string().optional(),
});
export type CheckSummary = z.infer<typeof checkSummarySchema>;

export function summarizeChecks({ failing, flaky, dropped, lastUnchecked }: RunState): CheckSummary {
  const red = [...failing].map(([name, cause]) => ({ name, ...(cause && { cause }) }));
  return { red, flaky: [...flaky], dropped: [...dropped], ...(lastUnchecked && { lastUnchecked }) };
}

export function activeChecks(checks: Check[], { dropped }: RunState): Check[] {
  return checks.filter(({ name }) => !dropped.has(name));
}

/** Whether a check is known to fail without the current task's work. Such a check cannot fail an attempt. */
export function isRed({ red, green }: RunState, name: string): boolean {
  return red.has(name) && !green.has(name);
}

/** The checks that failed on a task's work without holding it back. */
function redChecksOn(state: RunState, task: TaskState): string[] {
  return (task.failedChecks ?? []).filter((name) => isRed(state, name));
}

/** Names the tasks that may have broken a check without running it, if there are any. */
export function suspectedCause({ skipped }: RunState, name: string): string | undefined {
  const tasks = skipped.get(name);
  return tasks && `it last passed before ${list([...tasks])}, whose changes its \`when\` does not cover`;
}

export function namedChecks(names: string[]): string {
  return `${names.length > 1 ? "the checks" : "the check"} ${list(names.map((name) => `"${name}"`))}`;
}

/** Why a task that is done is not called checked. */
export function whyUnchecked(failedChecks: string[] = []): string {
  return failedChecks.length > 0 ? `${namedChecks(failedChecks)} failed on it` : "no check covers it";
}

/** Adds an event to what the state holds about the checks. It must see the event before the rest of the state does. */
export function applyToChecks(state: RunState, event: RunEvent): void {
  switch (event.type) {
    case "run.started":
      // An earlier release did not carry `lastUnchecked`, so it is derived from the tasks' `unchecked` marks.
      state.lastUnchecked =
        event.carried.lastUnchecked ?? (event.carried.tasks.some((task) => task.unchecked) ? event.good : undefined);
      for (const name of event.carried.red ?? []) state.failing.set(name, undefined);
      break;
    case "check.finished":
      checkFinished(state, event);
      break;
    case "checks.finished":
      roundFinished(state, event);
      break;
    case "check.dropped":
      state.dropped.add(event.name);
      state.failing.delete(event.name);
      state.red.delete(event.name);
      break;
    case "check.broken":
      state.green.delete(event.name);
      state.red.add(event.name);
      state.failing.set(event.name, event.cause);
      state.lastUnchecked = state.good;
      break;
    case "iteration.finished":
      workAccepted(state, event);
      break;
  }
}

function checkFinished(
  state: RunState,
  { name, phase, passed, flaky, tasks, worker }: EventOf<"check.finished">,
): void {
  if (flaky) state.flaky.add(name);
  if (phase === "recheck" && passed) state.skipped.delete(name);
  if (phase !== "iteration") return;
  for (const id of tasks ?? [workerState(state, worker).open?.task]) {
    const task = id === undefined ? undefined : state.tasks.get(id);
    const others = (task?.failedChecks ?? []).filter((other) => other !== name);
    if (task) setFailedChecks(task, passed ? others : [...others, name]);
  }
}

function roundFinished(state: RunState, { phase, passed, failed, clean }: EventOf<"checks.finished">): void {
  if (phase === "final") {
    state.finalFailures = failed;
    for (const name of passed) notePass(state, name);
  } else {
    // What is known of the good commit counts for more than a result on work that may yet be rolled back.
    const isOnGood = (name: string) => clean?.includes(name) || taskOf(workerState(state)) === undefined;
    for (const name of passed) if (isOnGood(name) || !state.red.has(name)) state.green.add(name);
    for (const name of passed) if (state.green.has(name)) notePass(state, name);
    for (const name of failed) if (!state.green.has(name)) state.red.add(name);
  }
  for (const name of failed) state.failing.set(name, state.failing.get(name) ?? suspectedCause(state, name));
  const hasNoChecks = phase === "baseline" && state.green.size === 0;
  if (failed.length > 0 || hasNoChecks) state.lastUnchecked = state.good;
}

function workAccepted(state: RunState, { task: id, head, accepted }: EventOf<"iteration.finished">): void {
  if (!accepted) return;
  const task = state.tasks.get(id);
  // A gating check that failed on an earlier attempt says nothing about the work that is accepted now.
  if (task) setFailedChecks(task, redChecksOn(state, task));
  if (accepted.passed.length === 0 || task?.failedChecks) state.lastUnchecked = head;
  for (const name of accepted.worked ? state.green : []) {
    state.skipped.set(name, (state.skipped.get(name) ?? new Set<string>()).add(id));
  }
  for (const name of accepted.passed) {
    state.green.add(name);
    notePass(state, name);
  }
}

function notePass(state: RunState, name: string): void {
  state.failing.delete(name);
  state.skipped.delete(name);
}

function setFailedChecks(task: TaskState, names: string[]): void {
  if (names.length > 0) task.failedChecks = names;
  else delete task.failedChecks;
}
