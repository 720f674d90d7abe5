import type { EventOf, RunEvent, TaskState } from "./events.js";
import { isOwnTask, newTask } from "./own-tasks.js";
import type { RunState } from "./state.js";

const MAX_DENIALS = 20;

/** The part of the reducer for what happens to a task. The task may have left the backlog by then. */
export function applyToTasks(state: RunState, event: RunEvent): void {
  const task = "task" in event && event.task !== undefined ? state.tasks.get(event.task) : undefined;
  switch (event.type) {
    case "task.assigned":
      state.tasks.set(event.task, { ...newTask(event.task, event.title), body: event.body });
      break;
    case "proxy.denied":
      if (task && event.rule && !task.denied.includes(event.rule) && task.denied.length < MAX_DENIALS) {
        task.denied.push(event.rule);
      }
      break;
    case "iteration.finished":
      if (task) recordResult(state, task, event);
      break;
    case "work.shelved":
      if (task) Object.assign(task, { rescue: event.rescue, kept: event.kept });
      break;
    case "work.restored":
      if (task) task.rescue = task.kept = undefined;
      break;
    case "task.blocked":
      if (task) markUnreported(Object.assign(task, { status: "blocked", reason: event.reason, settledIn: state.run }));
      settle(state, event.task);
      break;
    case "task.excused":
      if (task) {
        Object.assign(task, { attempts: 0, reason: event.reason, detail: undefined });
        delete task.conflicts;
        if (event.restored) task.rescue = undefined;
      }
      state.failedAttempts = state.failedAttempts.filter((attempt) => attempt.task !== event.task);
      settle(state, event.task);
      break;
    case "task.reopened":
      if (task) {
        Object.assign(task, { status: "open", attempts: 0, iterations: 0, settledIn: undefined, denied: [] });
        delete task.conflicts;
        delete task.question;
      }
      state.reopened.add(event.task);
      // Its claim says that it is blocked.
      state.claimed.delete(event.task);
      state.failedAttempts = state.failedAttempts.filter((attempt) => attempt.task !== event.task);
      state.questions = 0;
      settle(state, event.task);
      break;
    case "task.reported":
      if (task) task.unreported = undefined;
      break;
  }
}

function markUnreported(task: TaskState): void {
  if (!isOwnTask(task)) task.unreported = true;
}

function settle(state: RunState, task: string): void {
  state.gaveUp.delete(task);
  state.stalls = 0;
  state.stale = true;
}

function recordResult(state: RunState, task: TaskState, event: EventOf<"iteration.finished">): void {
  if (event.result === "void") return;
  task.iterations = (task.iterations ?? 0) + 1;
  task.reason = event.reason;
  task.detail = event.detail;
  if (event.lostRace) task.conflicts = (task.conflicts ?? 0) + 1;
  else markUnreported(task);
  if (event.accepted) {
    delete task.conflicts;
    task.commits.push(...event.accepted.commits);
    task.worked ||= event.accepted.worked;
    task.flags = [...new Set([...task.flags, ...(event.flags ?? [])])];
  }
  if (event.result === "failed") task.attempts += 1;
  if (event.result === "progress" && state.openEnded) task.attempts = 0;
  if (event.result === "gave-up") state.gaveUp.add(task.id);
  if (event.question !== undefined) task.question = event.question;
  if (event.result === "done") {
    task.status = "done";
    task.settledIn = state.run;
    task.unchecked = event.accepted?.passed.length === 0 || task.failedChecks !== undefined;
    delete task.rejected;
  }
}
