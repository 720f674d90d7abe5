import type { TaskState } from "./events.js";

/** The runner's own tasks are in no backlog, so they are neither claimed nor reported. */
export function isOwnTask({ sync, body }: TaskState): boolean {
  return sync !== undefined || body !== undefined;
}
