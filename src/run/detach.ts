import type { RunEvent } from "./events.js";

/**
 * Whether `--detach` may return at this event: the model has answered, so the account works, or the run has begun a
 * wait that may take hours. A backoff does not count, because it means that the model has not been reached.
 */
export function isUnderway(event: RunEvent): boolean {
  return event.type === "agent.answering" || (event.type === "wait.started" && event.reason !== "backoff");
}
