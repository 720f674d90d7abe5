import type { RunEvent } from "./events.js";

/**
 * Whether `--detach` may leave at this event: the model has answered, so the account works, or the run has begun a
 * wait that may take hours. It stays through a backoff, which says that the model has not been reached.
 */
export function isUnderway(event: RunEvent): boolean {
  return event.type === "agent.answering" || (event.type === "wait.started" && event.reason !== "backoff");
}
