import type { Task } from "../../backlog/task.js";
import type { BacklogContent } from "../prompt.js";

export function backlogContent(tasks: Task[], about: Omit<BacklogContent, "tasks">): BacklogContent {
  const { context, howToMark, openEnded } = about;
  return { tasks: new Map(tasks.map((task) => [task.id, task])), context, howToMark, openEnded };
}

export function withReopened(tasks: Task[], marks: [id: string, mark: string][] = []): Task[] {
  const byId = new Map(marks);
  return tasks.map((task) => (byId.has(task.id) ? { ...task, reopened: byId.get(task.id) } : task));
}

/** With no backlog, the user's prompt is the one task. */
export function promptContent(): BacklogContent {
  const task: Task = {
    id: "prompt",
    title: "Your prompt",
    status: "open",
    dependsOn: [],
    human: false,
    verify: [],
    body: "",
  };
  return backlogContent([task], { context: "", howToMark: "", openEnded: true });
}

export function issuesContent(tasks: Task[], close: "runner" | "human"): BacklogContent {
  const howToMark =
    close === "runner"
      ? "The task is a GitHub issue. Do not close it: that is done for you once the checks pass."
      : 'The task is a GitHub issue. Do not close it. Put "Closes #N", with its number, in the commit that completes it, unless a check fails.';
  return { ...backlogContent(tasks, { context: "", howToMark, openEnded: false }), lastingIds: true };
}
