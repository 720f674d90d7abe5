import type { Node } from "jsonc-parser";
import { boundedContext, NoTask, type OpenedBacklog } from "../backlog.js";
import { refuseCycles } from "../dependencies.js";
import { type Edit, editText, lineAt } from "../text.js";
import { findTasks } from "./find.js";
import { contextDescriber, prdTasks } from "./read.js";
import { parseJson } from "./tree.js";
import { changeStatus, detectPrdStyle, noteEdit, statusEntries, tasksEdit } from "./write.js";

export function openPrd(file: string, bytes: Buffer, text: string): OpenedBacklog {
  const root = parseJson(text, file);
  const found = findTasks(root);
  if (found.length === 0) {
    const remedy = 'List them as {"userStories": [{"id": "US-001", "title": "…", "passes": false}]}.';
    throw new NoTask("prd", file, undefined, remedy);
  }
  const locate = (node: Node) => ({ file, line: lineAt(text, node.offset) });
  const tasks = prdTasks(found, text, locate);
  refuseCycles(tasks, (index) => locate(found[index]?.node ?? root));
  const style = detectPrdStyle(found);
  const marking = statusEntries(style, "done").map(([key, value]) => `"${key}" to ${JSON.stringify(value)}`);
  const edited = (edits: Edit[]) => ({ path: file, files: new Map([[file, editText(bytes, file, edits)]]) });
  return {
    kind: "prd",
    tasks,
    context: boundedContext(contextDescriber(found)(root), file),
    howToMark: `In ${file}, set this task's ${marking.join(" and ")}.`,
    withStatuses: (statuses) =>
      edited(
        found.flatMap(({ node }, index) => {
          const task = tasks[index];
          const status = task && statuses.get(task.id);
          return status && status !== task.status ? changeStatus(text, node, status, style) : [];
        }),
      ),
    withTasks: (added) => edited(tasksEdit(text, found, tasks, added, style)),
    withNote: (index, note) => edited(found.slice(index, index + 1).map(({ node }) => noteEdit(text, node, note))),
  };
}
