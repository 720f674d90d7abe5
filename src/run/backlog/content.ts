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
