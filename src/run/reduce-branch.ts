import type { Commit, EventOf, RunEvent, TaskState } from "./events.js";
import { SYNC_TASK } from "./own-tasks.js";
import { markOutdated } from "./reduce-backlog.js";
import type { RunState } from "./state.js";

/** The part of the reducer for what the user does to the branch. */
export function applyToBranch(state: RunState, event: RunEvent): void {
  switch (event.type) {
    case "request.placed":
      state.requests.push(event.request);
      break;
    case "request.withdrawn":
    case "request.answered":
      if (event.type === "request.withdrawn") requestWithdrawn(state, event.id);
      state.requests = state.requests.filter(({ id }) => id !== event.id);
      break;
    case "sync.assigned":
      state.tasks.set(event.added.id, structuredClone(event.added));
      break;
    case "branch.moved":
      branchMoved(state, event);
      break;
    case "task.rejected":
      taskRejected(state, event);
      break;
  }
}

function requestWithdrawn(state: RunState, id: string): void {
  state.withdrawn.add(id);
  if (state.tasks.get(SYNC_TASK)?.sync?.id !== id) return;
  markOutdated(state, SYNC_TASK);
  state.tasks.delete(SYNC_TASK);
}

function branchMoved(state: RunState, { head, base, passed, unchecked, replayed }: EventOf<"branch.moved">): void {
  const hashes = new Map(replayed);
  const renamed = (commit: Commit) => ({ ...commit, hash: hashes.get(commit.hash) ?? commit.hash });
  for (const task of [...state.tasks.values(), ...state.landed]) task.commits = task.commits.map(renamed);

  // The user's commits need no review.
  const moved = (commit: string) => (commit === state.good ? head : replayed ? (hashes.get(commit) ?? base) : commit);
  state.reviewed = moved(state.reviewed);
  state.reviewing &&= moved(state.reviewing);
  if (unchecked) state.lastUnchecked = head;
  else if (replayed) state.lastUnchecked = state.lastUnchecked && hashes.get(state.lastUnchecked);
  for (const name of passed) {
    state.green.add(name);
    state.failing.delete(name);
    state.skipped.delete(name);
  }
  // A sync that no agent has resolved is overtaken by another that has landed. It would bring back an older base.
  for (const { id, sync, status } of state.tasks.values()) {
    const isOvertaken = status === "blocked" || (status === "open" && state.base !== undefined && sync?.head !== base);
    if (sync && isOvertaken && base !== state.base) state.tasks.delete(id);
  }
  state.good = head;
  state.base = base;
  state.finalFailures = undefined;
  state.stale = true;
}

const NOT_BEGUN = {
  settledIn: undefined,
  iterations: undefined,
  conflicts: undefined,
  worked: undefined,
  unchecked: undefined,
  failedChecks: undefined,
  question: undefined,
  kept: undefined,
} satisfies Partial<TaskState>;

/** The task starts over, also if it has left the backlog since it landed. */
function taskRejected(state: RunState, { task: id, why }: EventOf<"task.rejected">): void {
  const title = state.landed.find((task) => task.id === id)?.title ?? id;
  const known: Pick<TaskState, "id" | "title" | "dependsOn" | "human" | "verify" | "priority" | "added"> =
    state.tasks.get(id) ?? { id, title, dependsOn: [], human: false, verify: [] };
  state.tasks.set(id, {
    ...known,
    ...NOT_BEGUN,
    status: "open",
    attempts: 0,
    commits: [],
    flags: [],
    denied: [],
    rejected: why,
    unreported: true,
  });
  state.landed = state.landed.filter((task) => task.id !== id);
  state.finalFailures = undefined;
  state.stale = true;
}
