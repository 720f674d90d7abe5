import type { TaskState } from "./events.js";

/** The id of the task in which an agent resolves a sync. */
export const SYNC_TASK = "sandbox-sync";

/** The runner's own tasks are in no backlog, so they are neither claimed nor reported. */
export function isOwnTask({ sync, body }: TaskState): boolean {
  return sync !== undefined || body !== undefined;
}

export function newTask(id: string, title: string): TaskState {
  const lists = { dependsOn: [], verify: [], commits: [], flags: [], denied: [] };
  return { id, title, status: "open", human: false, attempts: 0, ...lists };
}
