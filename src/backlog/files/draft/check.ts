import { explain, UsageError } from "../../../base/errors.js";
import type { Task } from "../../task.js";
import { quoted, singleFile } from "../backlog.js";
import { referenceKey } from "../dependencies.js";
import { type ParsedBacklog, parseBacklog } from "../index.js";
import type { Draft, DraftTask } from "./schema.js";
import { writeDraft } from "./write.js";

/** Without `file`, no run could use the draft. With it, the problems are flaws that a run can live with. */
export type CheckedDraft = { file?: { text: string; parsed: ParsedBacklog }; problems: string[] };

/** Writes the draft as the file of this name would hold it, and reads that back as a run will. */
export function checkDraft(draft: Draft, name: string): CheckedDraft {
  if (draft.tasks.length === 0) return { problems: ["it has no task"] };
  const text = writeDraft(draft, name);
  let parsed: ParsedBacklog;
  try {
    parsed = parseBacklog(singleFile(name, Buffer.from(text)));
  } catch (error) {
    if (!(error instanceof UsageError)) throw error;
    return { problems: [explain(error)] };
  }
  const read = new Map(parsed.tasks.map((task) => [task.id, task]));
  const misread = draft.tasks.flatMap((task) => misreadings(task, read.get(task.id)));
  if (parsed.tasks.length !== draft.tasks.length) misread.push(`it is read as ${parsed.tasks.length} tasks`);
  if (misread.length > 0) return { problems: [...new Set(misread)] };
  const problems = [...draft.tasks.flatMap((task) => flaws(task, read.get(task.id)?.verify ?? [])), ...parsed.warnings];
  return { file: { text, parsed }, problems };
}

function misreadings({ id, dependsOn, human }: DraftTask, read: Task | undefined): string[] {
  if (!read) return [`${quoted(id)} is not read as a task's id. Use ids such as T001, each of them once`];
  if (read.status !== "open" || read.human !== human) return [`the text of ${id} is read as a status. Reword it`];
  const known = new Set(read.dependsOn.map(referenceKey));
  return dependsOn
    .filter((other) => !known.has(referenceKey(other)))
    .map((other) => `${id} depends on ${quoted(other)}, which is not the id of another task`);
}

function flaws({ id, acceptanceCriteria, verify, human }: DraftTask, commands: string[]): string[] {
  const unread = verify.filter((command) => !commands.includes(command.trim()));
  return [
    ...(acceptanceCriteria.some((criterion) => criterion.trim()) ? [] : [`${id} has no acceptance criteria`]),
    ...(verify.length > 0 || human ? [] : [`${id} has no Verify command`]),
    ...unread.map((command) => `${id}: ${quoted(command)} is not read as a command that a sandbox can run to its end`),
  ];
}

/** Whether a file of this name is read as the list of tasks that is written to it. That of a goal is not. */
export function canHoldDraft(name: string): boolean {
  const task = { id: "T001", title: "Start", description: "", acceptanceCriteria: [], dependsOn: [], verify: [] };
  return checkDraft({ project: "", description: "", tasks: [{ ...task, human: false }] }, name).file !== undefined;
}
