import { boundedContext, NoTask, type OpenedBacklog, singleFile } from "../backlog.js";
import { refuseCycles } from "../dependencies.js";
import { scanLines } from "../markdown/lines.js";
import { unclearStatusWarning } from "../status.js";
import { type Edit, editText } from "../text.js";
import { unreadWarning } from "../warnings.js";
import { tasksEdit } from "./add.js";
import { findEntries } from "./entries.js";
import { type Item, parseOutline } from "./outline.js";
import { checklistContext, checklistTasks } from "./read.js";
import { unreadLines } from "./unread.js";
import { detectStyle, howToMark, noteEdit, statusEdits } from "./write.js";

/** A Markdown or text file. It is a checklist if it has boxes, and a plan if its statuses are words or symbols. */
export function openChecklist(file: string, bytes: Buffer, text: string): OpenedBacklog {
  const scan = scanLines(text);
  const entries = findEntries(scan.lines, file);
  const outline = parseOutline(scan, entries.tasks, file);
  const { items } = outline;
  const unread = unreadLines(scan.lines, entries, outline);
  if (items.length === 0) {
    const remedy = 'Write each task as "- [ ] what to do". For one large piece of work, name the file goal.md.';
    const why = "no list item starts with a box, and no heading, list item or table row has a known status";
    throw new NoTask("checklist", file, why, unreadWarning(file, unread, remedy)[0] ?? remedy);
  }
  const tasks = checklistTasks(outline);
  refuseCycles(tasks, (index) => ({ file, line: items[index]?.line.number }));
  const kind = entries.main[0]?.stated ? "plan" : "checklist";
  const style = detectStyle(items);
  const remedy =
    kind === "plan" ? 'Give it a status such as "open", as the others have.' : 'Write it as "- [ ] what to do".';
  const edited = (edits: Edit[]) => singleFile(file, editText(bytes, file, edits));
  return {
    kind,
    tasks,
    context: boundedContext(checklistContext(outline), file),
    howToMark: howToMark(file, items, style),
    warnings: [...entries.warnings, ...unclearStatuses(items, file), ...unreadWarning(file, unread, remedy)],
    withStatuses: (statuses) =>
      edited(
        items.flatMap((item, index) => {
          const status = statuses.get(tasks[index]?.id ?? "");
          return status && status !== item.status ? statusEdits(item, status, style) : [];
        }),
      ),
    withTasks: (added) => edited([tasksEdit(items, entries.main, scan.lines, added, style)]),
    withNote: (index, note) => edited(items.slice(index, index + 1).map((item) => noteEdit(item, note))),
  };
}

function unclearStatuses(items: Item[], file: string): string[] {
  return items
    .flatMap(({ stated = [] }) => stated.slice(0, 1))
    .filter(({ meaning }) => meaning === "unclear")
    .map(({ line, value, remark }) => unclearStatusWarning({ file, line }, value + remark));
}
