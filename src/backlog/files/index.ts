import { size } from "../../base/format.js";
import type { NewTask } from "../task.js";
import type { TaskStatus } from "../task-status.js";
import {
  type Backlog,
  backlogError,
  MAX_BACKLOG_BYTES,
  NoTask,
  type OpenedBacklog,
  type ParsedBacklog,
  quoted,
} from "./backlog.js";
import { openBmad, sprintIn } from "./bmad.js";
import { openChecklist } from "./checklist/index.js";
import { openGoal } from "./goal.js";
import { openPrd } from "./prd/index.js";
import { syntaxOf } from "./prd/syntax/index.js";
import { decodeText, plainLine, printable } from "./text.js";
import { openTickets } from "./tickets/index.js";

export { type Backlog, MAX_BACKLOG_BYTES, NoTask, type ParsedBacklog } from "./backlog.js";
export { matchTasks } from "./match.js";
export { isBeadsFile, isTicketFile, USUAL_PATHS } from "./paths.js";
export { decodeText } from "./text.js";

/** Throws a UsageError, with file and line, for whatever is not understood. A result has at least one task. */
export function parseBacklog(backlog: Backlog): ParsedBacklog {
  const { kind, tasks, context, howToMark, warnings } = open(backlog);
  return { kind, tasks, context, howToMark, warnings };
}

/** Like `parseBacklog`, but accepts a list with no task, which a watched backlog may be. */
export function parseBacklogOrEmpty(backlog: Backlog): ParsedBacklog {
  try {
    return parseBacklog(backlog);
  } catch (error) {
    if (!(error instanceof NoTask) || error.kind === "goal") throw error;
    return { kind: error.kind, tasks: [], context: "", howToMark: "", warnings: [], emptiness: error };
  }
}

/** Writes statuses in the backlog's own words, and changes no other byte. Unknown ids are passed over. */
export function withStatuses(backlog: Backlog, statuses: Map<string, TaskStatus>): Backlog {
  return open(backlog).withStatuses(statuses);
}

/** Adds open tasks in the backlog's own style. Their text is escaped so that it cannot be read as markup. */
export function withTasks(backlog: Backlog, tasks: NewTask[]): Backlog {
  if (tasks.length === 0) return backlog;
  const tidy = tasks.map(({ title, body }) => ({ title: plainLine(title) || "Untitled task", body: printable(body) }));
  return open(backlog).withTasks(tidy);
}

/** Amends a task, so that the note shows in its body. A goal is left as it is. */
export function withNote(backlog: Backlog, id: string, note: string): Backlog {
  const opened = open(backlog);
  const index = opened.tasks.findIndex((task) => task.id === id);
  if (index < 0) throw backlogError({ file: backlog.path }, `no task has the id ${quoted(id)}`);
  return printable(note) === "" ? backlog : opened.withNote(index, printable(note));
}

function open(backlog: Backlog): OpenedBacklog {
  const { path: file, files } = backlog;
  if ([...files.values()].reduce((sum, { length }) => sum + length, 0) > MAX_BACKLOG_BYTES) {
    throw backlogError(
      { file },
      `the backlog is larger than ${size(MAX_BACKLOG_BYTES)}`,
      "Move finished tasks out of it.",
    );
  }
  const bytes = files.get(file);
  if (!bytes) return openTickets(backlog);
  const text = decodeText(bytes, file);
  const isGoal = /(?:^|[/.])goal\.md$/i.test(file);
  const syntax = syntaxOf(file, text);
  if (text.trim() === "") throw new NoTask(isGoal ? "goal" : syntax ? "prd" : "checklist", file, "the file is empty");
  if (isGoal) return openGoal(backlog, text);
  if (!syntax) return openChecklist(file, bytes, text);
  const prd = { file, bytes, text, syntax, root: syntax.parse(text, file) };
  const sprint = sprintIn(prd);
  return sprint ? openBmad(prd, sprint) : openPrd(prd);
}
