import type { Task } from "../backlog/task.js";
import { count, list, oneLine } from "../base/format.js";
import { type Line, line, type Tone, table } from "./line.js";

const TONES: Partial<Record<Task["status"], Tone>> = { done: "quiet", blocked: "warning" };

export function taskLines(label: string, tasks: Task[]): Line[] {
  const rows = table(tasks.map((task) => [task.status, task.id, oneLine(task.title, 200) + notesOn(task)]));
  const totals = (["open", "done", "blocked"] as const).map(
    (wanted) => `${tasks.filter(({ status }) => status === wanted).length} ${wanted}`,
  );
  return [
    line(`${label}: ${count(tasks.length, "task")}, ${totals.join(", ")}`, "heading"),
    ...tasks.map(({ status }, index) => line(`  ${rows[index]}`, TONES[status])),
  ];
}

function notesOn({ priority, dependsOn, human, verify, model, optional }: Task): string {
  const notes = [
    priority !== undefined && `priority ${priority}`,
    dependsOn.length > 0 && `after ${list(dependsOn)}`,
    human && "for a human",
    optional && "optional",
    model && `with ${model}`,
    verify.length > 0 && count(verify.length, "Verify command"),
  ].filter(Boolean);
  return notes.length > 0 ? `  (${notes.join("; ")})` : "";
}
