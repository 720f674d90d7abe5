import { backlogContent } from "../../run/backlog/content.js";
import type { BacklogContent } from "../../run/prompt.js";
import type { TrackerName, TrackerSource } from "../../wire/spec.js";
import type { Task } from "../task.js";
import { github } from "./github/index.js";
import type { Tracker } from "./tracker.js";

/** Each key is a value of `tasks`, and the key of that tracker's settings in sandbox.yaml. */
export const TRACKERS: Record<TrackerName, Tracker> = { github };

export function issuesContent(tasks: Task[], { from, close }: Pick<TrackerSource, "from" | "close">): BacklogContent {
  const { title, closingTrailer } = TRACKERS[from];
  const howToMark =
    close === "runner"
      ? `The task is a ${title} issue. Do not close it: that is done for you once the checks pass.`
      : `The task is a ${title} issue. Do not close it. Put "${closingTrailer("N")}", with its number, in the commit that completes it, unless a check fails.`;
  return { ...backlogContent(tasks, { context: "", howToMark, openEnded: false }), lastingIds: true };
}
