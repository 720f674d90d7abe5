// This type is published, so this file imports nothing.

export const TASK_STATUSES = ["open", "done", "blocked"] as const;
export type TaskStatus = (typeof TASK_STATUSES)[number];
