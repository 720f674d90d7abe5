import { backlogContent } from "../../run/backlog/content.js";
import type { BacklogContent } from "../../run/prompt.js";
import type { TrackerSource } from "../../wire/spec.js";
import type { Task } from "../task.js";
import { TRACKERS } from "./registry.js";

export function issuesContent(tasks: Task[], { from, close }: Pick<TrackerSource, "from" | "close">): BacklogContent {
  const { title, closingTrailer } = TRACKERS[from];
  const howToMark =
    close === "runner"
      ? `The task is a ${title} issue. Do not close it: that is done for you once the checks pass.`
      : `The task is a ${title} issue. Do not close it. Put "${closingTrailer("N")}", with its id for N, in the commit that completes it, unless a check fails.`;
  return { ...backlogContent(tasks, { context: "", howToMark, openEnded: false }), lastingIds: true };
}
