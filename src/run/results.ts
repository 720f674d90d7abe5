// These types are published, so this file imports nothing.

export const STOP_REASONS = [
  "done",
  "blocked",
  "iterations",
  "time",
  "cost",
  "tokens",
  "stalled",
  "stopped",
  "auth",
  "error",
] as const;
export type StopReason = (typeof STOP_REASONS)[number];

/** `void`: cut short by something that is not the task's fault. */
export type IterationResult = "done" | "progress" | "failed" | "gave-up" | "void";

/** Whether the run could not go on, as opposed to having reached its end or a limit. */
export function isFailure(reason: StopReason | null | undefined): boolean {
  return reason === "auth" || reason === "error";
}
