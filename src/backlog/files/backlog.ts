import { UsageError } from "../../base/errors.js";
import type { NewTask, Task } from "../task.js";
import type { TaskStatus } from "../task-status.js";

export type Backlog = {
  /** A file or a folder, relative to the repository. */
  path: string;
  /** By repository-relative path: the one file, or all ticket files below the folder. */
  files: Map<string, Buffer>;
};

export type ParsedBacklog = {
  /** A `prd` is JSON, JSON Lines or YAML. A `plan` is Markdown that has its statuses in words, and no boxes. */
  kind: "prd" | "bmad" | "checklist" | "plan" | "tickets" | "goal";
  tasks: Task[];
  /** What the backlog says for all of its tasks. */
  context: string;
  /** One sentence for the prompt that tells the agent how to mark its task as done. */
  howToMark: string;
  /** What may have been read otherwise than its author meant. Each names its file and lines. */
  warnings: string[];
  /** Why there are no tasks, where that is allowed. */
  emptiness?: NoTask;
};

/** A backlog that has been read, with the changes that its kind knows how to make. */
export type OpenedBacklog = ParsedBacklog & {
  withStatuses(statuses: Map<string, TaskStatus>): Backlog;
  withTasks(tasks: NewTask[]): Backlog;
  withNote(index: number, note: string): Backlog;
};

export function singleFile(path: string, bytes: Buffer): Backlog {
  return { path, files: new Map([[path, bytes]]) };
}

export const MAX_BACKLOG_BYTES = 16 * 1024 * 1024;
export const MAX_NESTING = 64;
const MAX_CONTEXT_CHARS = 8000;

export type SourceLine = { file: string; line?: number };

export function formatLocation({ file, line }: SourceLine): string {
  return line === undefined ? file : `${file}:${line}`;
}

export function backlogError(location: SourceLine, problem: string, remedy?: string): UsageError {
  return new UsageError(`${formatLocation(location)}: ${problem}`, remedy === undefined ? {} : { remedy });
}

/** The backlog may be valid, but it holds no task. */
export class NoTask extends UsageError {
  constructor(
    readonly kind: ParsedBacklog["kind"],
    file: string,
    why?: string,
    remedy?: string,
  ) {
    super(`${file}: no task was found${why ? `: ${why}` : ""}`, remedy === undefined ? {} : { remedy });
  }
}

/** A value from the file, short and free of control characters, for a message. */
export function quoted(value: string): string {
  return JSON.stringify(value.length > 80 ? `${value.slice(0, 80)}…` : value);
}

export function boundedContext(text: string, file: string): string {
  const context = text.trim();
  if (context.length <= MAX_CONTEXT_CHARS) return context;
  return `${context.slice(0, MAX_CONTEXT_CHARS).replace(/[\ud800-\udbff]$/, "")}\n[… the rest is in ${file}]`;
}
