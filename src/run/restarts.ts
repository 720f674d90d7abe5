import type { Member } from "../wire/members.js";
import type { RunEvent } from "./events.js";
import type { RunState } from "./state.js";
import { isInQueue, nextGroup, openIterations } from "./workers.js";

// An interruption costs no attempt, and a cluster resumes the run by itself. So work that ends its container each time,
// as by running out of memory, would be repeated all night. On an engine where the user resumes it, nothing is counted.

const MOST_RESTARTS_OF_A_TASK = 5;
const MOST_RESTARTS_OF_A_RUN = 20;
const LIKELY_CAUSE = "It may be running out of memory: raise resources.memory";

/** The part of the reducer that counts the restarts since work last got to an end. */
export function applyToRestarts(state: RunState, event: RunEvent): void {
  const { restarts } = state;
  switch (event.type) {
    case "run.interrupted":
      noteRestart(state, 1);
      break;
    case "member.lost":
      noteRestart(state, event.member);
      break;
    case "iteration.finished":
    case "task.blocked":
    case "task.excused":
    case "task.reopened":
      if (event.type === "iteration.finished" && event.result === "void") return;
      restarts.byTask.delete(event.task);
      restarts.ofRun = 0;
  }
}

function noteRestart(state: RunState, member: Member): void {
  if (state.policy?.lostGrace === undefined) return;
  const { restarts } = state;
  const group = member === "checker" ? nextGroup(state) : [];
  // Those that were checked together go one by one from now on, so that only the guilty one is blamed.
  for (const { queued } of group) queued.groupSize = 1;
  const own = openIterations(state).filter((open) => open.worker === member && !isInQueue(open));
  for (const { task } of group.length === 1 ? group : own) {
    restarts.byTask.set(task, (restarts.byTask.get(task) ?? 0) + 1);
  }
  restarts.ofRun += 1;
}

/** The reason to block a task under which a container keeps stopping. */
export function tooManyRestartsOf({ restarts }: RunState, task: string): string | undefined {
  if ((restarts.byTask.get(task) ?? 0) < MOST_RESTARTS_OF_A_TASK) return undefined;
  return `its container stopped ${MOST_RESTARTS_OF_A_TASK} times in a row during this task. ${LIKELY_CAUSE}`;
}

/** The reason to end a run in which no task is to blame, as when it happens in setup or in the final checks. */
export function tooManyRestarts({ restarts, policy }: RunState): string | undefined {
  // When a node is drained, many members stop at once.
  if (restarts.ofRun < MOST_RESTARTS_OF_A_RUN * (policy?.parallel ?? 1)) return undefined;
  return `a container has stopped ${restarts.ofRun} times, with no iteration finished since. ${LIKELY_CAUSE}`;
}
