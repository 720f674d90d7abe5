import { TRACKERS } from "../../../backlog/trackers/registry.js";
import { oneLine } from "../../../base/format.js";
import type { TaskState } from "../../../run/events.js";
import { isOwnTask } from "../../../run/own-tasks.js";
import { isTrackerSource } from "../../../wire/spec.js";
import type { Input } from "../operations.js";
import type { Loop } from "./context.js";

// The messages of the commits that the runner makes itself.

export function leftoverMessages(loop: Loop, id: string, declaredDone: boolean): Input<"commitStatus">["messages"] {
  const task = loop.state.tasks.get(id);
  const title = task?.title ?? "unfinished work";
  const attempt = task?.attempts ? ` (attempt ${task.attempts + 1})` : "";
  const body = `\n\nThe agent left these changes uncommitted.${task ? closesTrailer(loop, task, declaredDone) : ""}`;
  return {
    plain: oneLine(`${id}: ${title}`, 72) + attempt + body,
    conventional: `${conventional(title)}${body}\n\nTask: ${oneLine(id, 60)}`,
  };
}

export function statusCommit(loop: Loop, task: TaskState, done: boolean): Omit<Input<"commitStatus">, "isDetached"> {
  const trailer = closesTrailer(loop, task, done);
  const subject = done ? `Mark ${task.id} as done` : `Keep ${task.id} open`;
  // The trailer ends with the tracker's way to name the issue, such as #12 or ENG-12.
  const reference = trailer.split(" ").at(-1);
  const pattern = `\\b(close[sd]?|fix(e[sd])?|resolve[sd]?):? ${reference}\\b`;
  const [first] = task.commits;
  return {
    messages: { plain: oneLine(subject, 72) + trailer, conventional: conventional(subject) + trailer },
    closes: trailer ? { pattern, since: first && `${first.hash}^` } : undefined,
  };
}

/** A subject by the rules of Conventional Commits, as commitlint checks them. */
function conventional(summary: string): string {
  const lowered = summary.replace(/^\S+/, (word) => word.toLowerCase());
  return oneLine(`chore: ${lowered}`, 72).replace(/[. ]+$/, "");
}

/** With `close: human`, merging the commit closes the issue. A red check keeps it open. */
function closesTrailer({ work: { source }, state }: Loop, task: TaskState, done: boolean): string {
  const closes =
    done && !isOwnTask(task) && state.failing.size === 0 && isTrackerSource(source) && source.close === "human";
  return closes ? `\n\n${TRACKERS[source.from].closingTrailer(task.id)}` : "";
}
