import type { LandedTask, TaskState } from "./events.js";

/** What a rejection needs to know of a task, also once it has left the backlog. */
export function asLanded({ id, title, commits, dependsOn, closedBlockers = [] }: TaskState): LandedTask {
  return { id, title, commits, dependsOn: [...dependsOn, ...closedBlockers] };
}
