import { boundedContext, NoTask, type OpenedBacklog } from "../backlog.js";
import { refuseCycles } from "../dependencies.js";
import { scanLines } from "../markdown/lines.js";
import { type Edit, editText } from "../text.js";
import { parseOutline } from "./outline.js";
import { checklistContext, checklistTasks } from "./read.js";
import { detectMarks, markEdit, noteEdit, tasksEdit } from "./write.js";

export function openChecklist(file: string, bytes: Buffer, text: string): OpenedBacklog {
  const scan = scanLines(text);
  const outline = parseOutline(scan, file);
  const { items } = outline;
  if (items.length === 0) {
    throw new NoTask(
      "checklist",
      file,
      "no list item starts with a box",
      'Write each task as "- [ ] what to do". For one large piece of work, name the file goal.md.',
    );
  }
  const tasks = checklistTasks(outline);
  refuseCycles(tasks, (index) => ({ file, line: items[index]?.line.number }));
  const marks = detectMarks(items);
  const edited = (edits: Edit[]) => ({ path: file, files: new Map([[file, editText(bytes, file, edits)]]) });
  return {
    kind: "checklist",
    tasks,
    context: boundedContext(checklistContext(outline), file),
    howToMark: `In ${file}, change this task's box to ${marks.done} and leave its wording as it is.`,
    withStatuses: (statuses) =>
      edited(
        items.flatMap((item, index) => {
          const status = statuses.get(tasks[index]?.id ?? "");
          return status && status !== item.status ? markEdit(item, marks[status]) : [];
        }),
      ),
    withTasks: (added) => edited([tasksEdit(items, scan.lines, added)]),
    withNote: (index, note) => edited(items.slice(index, index + 1).map((item) => noteEdit(item, note))),
  };
}
