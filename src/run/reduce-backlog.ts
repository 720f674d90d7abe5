import type { EventOf, RunEvent } from "./events.js";
import type { RunState } from "./state.js";
import { noteOutage } from "./waits.js";

/** The part of the reducer for reading the backlog, and for the claims on its tasks. */
export function applyToBacklog(state: RunState, event: RunEvent, time: number): void {
  switch (event.type) {
    case "backlog.read":
      backlogRead(state, event);
      break;
    case "backlog.received":
      state.stale = state.isReadUrgent = true;
      state.isRetrying ||= event.retry;
      for (const id of event.changes?.outdated ?? []) markOutdated(state, id);
      break;
    case "backlog.unavailable":
      state.stale = true;
      noteOutage(state, "backlog", {
        at: time,
        why: event.why,
        limited: !!event.resetsAt,
        resetsAt: event.resetsAt,
      });
      break;
    case "claims.read":
      claimsRead(state, event);
      break;
    case "claims.won":
      state.claimed.add(event.task);
      delete state.outages.backlog;
      break;
    case "task.reported":
      // A read that was under way when the task got its result may have missed what came with that.
      state.stale = true;
      delete state.outages.backlog;
      break;
  }
}

function backlogRead(state: RunState, event: EventOf<"backlog.read">): void {
  for (const { afresh, ...task } of event.tasks) {
    const before = state.tasks.get(task.id);
    const known = afresh ? undefined : before;
    if (!known) {
      markOutdated(state, task.id);
      state.gaveUp.delete(task.id);
    }
    if (known?.status !== "open") state.claimed.delete(task.id);
    state.tasks.set(task.id, {
      attempts: 0,
      commits: [],
      flags: [],
      denied: [],
      // The user may have left a note on a blocked task, and then reopened it in the backlog.
      ...(before?.notes && before.title === task.title && { notes: before.notes }),
      ...known,
      priority: undefined,
      closedBlockers: undefined,
      model: undefined,
      ...task,
    });
  }
  if (event.order) {
    const before = state.tasks;
    state.tasks = new Map();
    for (const id of event.order) {
      const task = before.get(id);
      if (task) state.tasks.set(id, task);
    }
  }
  state.openEnded = event.openEnded;
  state.stale = state.isReadUrgent = false;
  delete state.outages.backlog;
}

export function markOutdated({ workers }: RunState, task: string): void {
  for (const { open, cut } of workers.values()) {
    for (const work of [open, cut]) if (work?.task === task) work.isOutdated = true;
  }
}

function claimsRead(state: RunState, { taken, freed }: EventOf<"claims.read">): void {
  state.foreignClaims ??= new Map();
  for (const id of freed) state.foreignClaims.delete(id);
  for (const { task, ...claim } of taken) {
    state.foreignClaims.set(task, claim);
    state.claimed.delete(task);
  }
}
