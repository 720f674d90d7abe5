import type { RunEvent } from "../../../run/events.js";
import type { Event } from "../types.js";

const PUBLIC: Record<Event["type"], true> = {
  "run.started": true,
  "run.resumed": true,
  "run.finished": true,
  notice: true,
  "setup.finished": true,
  "iteration.started": true,
  "agent.answering": true,
  "agent.text": true,
  "agent.tool": true,
  "check.finished": true,
  "proxy.denied": true,
  "iteration.finished": true,
  "task.blocked": true,
  "wait.started": true,
};

export function isPublic(event: RunEvent): event is Extract<RunEvent, { type: Event["type"] }> {
  return event.type in PUBLIC;
}
