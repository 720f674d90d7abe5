import { oneLine } from "../base/format.js";
import { Activity } from "../report/activity.js";
import type { RunEvent } from "../run/events.js";
import { type Line, line, table } from "./line.js";

const TASK_WIDTH = 24;
const ACTIVITY_WIDTH = 200;

/** Whether the rows say all that a terminal needs to show of this event. */
export function isShownInRows(event: RunEvent): boolean {
  if (event.type === "setup.finished") return event.ok;
  return ["agent.text", "agent.tool", "landing.queued", "landing.started"].includes(event.type);
}

/** A row for each worker and the checker. There are none until the events show that there are several workers. */
export class WorkerRows extends Activity {
  lines(now: number): Line[] {
    if (!this.hasSeveral) return [];
    const cells = this.members(now).map(({ label, task = "-", phase, time, activity = "" }) => [
      label,
      oneLine(task, TASK_WIDTH),
      phase.padEnd(15),
      time.padStart(6),
      oneLine(activity, ACTIVITY_WIDTH),
    ]);
    return table(cells).map((text) => line(text));
  }
}
