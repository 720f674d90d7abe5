import type { Task } from "../../backlog/task.js";
import { type BacklogContent, describeTask, joinSections, section } from "../prompt.js";

export function backlogContent(tasks: Task[], about: Omit<BacklogContent, "tasks">): BacklogContent {
  const { context, howToMark, openEnded } = about;
  return { tasks: new Map(tasks.map((task) => [task.id, task])), context, howToMark, openEnded };
}

/** The whole backlog, for the prompt of an audit. */
export function backlogSection(label: string, content: BacklogContent | undefined): string {
  const tasks = [...(content?.tasks.values() ?? [])].map((task) =>
    describeTask({ id: task.id, title: `${task.title} (${task.status})` }, task.body),
  );
  return section(`The backlog (${label})`, joinSections(content?.context, ...tasks).trim() || "It is empty.");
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
