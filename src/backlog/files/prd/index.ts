import type { Node } from "jsonc-parser";
import { boundedContext, NoTask, type OpenedBacklog, singleFile } from "../backlog.js";
import { refuseCycles } from "../dependencies.js";
import { type Edit, editText, lineFinder } from "../text.js";
import { unreadWarning } from "../warnings.js";
import { tasksEdit } from "./add.js";
import { findTasks, unreadTasks } from "./find.js";
import { contextDescriber, prdTasks } from "./read.js";
import { isStatusField, unclearStatuses } from "./status.js";
import { jsonLines } from "./syntax/json-lines.js";
import type { Syntax } from "./syntax/syntax.js";
import { yaml } from "./syntax/yaml.js";
import { toolOf, toolOfList } from "./tools.js";
import { entriesOf, propertiesOf } from "./tree.js";
import { changeStatus, detectPrdStyle, noteEdit, statusEntries } from "./write.js";

export type PrdFile = { file: string; bytes: Buffer; text: string; syntax: Syntax; root: Node };

/** Tasks that are objects, in JSON, JSON Lines or YAML. */
export function openPrd({ file, bytes, text, syntax, root }: PrdFile): OpenedBacklog {
  const tool = syntax === jsonLines ? toolOf(file, entriesOf(root)) : toolOfList(entriesOf(root));
  const found = findTasks(root).filter(({ node }) => tool?.isWork(node) ?? true);
  // Build tools keep their `tasks` in YAML too, with a name and a command.
  const isWork = ({ node }: { node: Node }) =>
    propertiesOf(node).some((one) => one.name === "title" || isStatusField(one));
  if (found.length === 0 || (syntax === yaml && !found.some(isWork)))
    throw new NoTask("prd", file, undefined, example(syntax));
  const lineAt = lineFinder(text);
  const locate = (node: Node) => ({ file, line: lineAt(node.offset) });
  const tasks = prdTasks(found, text, locate, tool);
  refuseCycles(tasks, (index) => locate(found[index]?.node ?? root));
  const style = detectPrdStyle(found, syntax, tool);
  const marking = statusEntries(style, "done").map(([key, value]) => `"${key}" to ${JSON.stringify(value)}`);
  const unread = unreadTasks(root, found).map(({ offset }) => lineAt(offset));
  const edited = (edits: Edit[]) => singleFile(file, editText(bytes, file, edits));
  return {
    kind: "prd",
    tasks,
    context: boundedContext(contextDescriber(found)(root), file),
    howToMark: `In ${file}, set this task's ${marking.join(" and ")}.`,
    warnings: [
      ...found.flatMap(({ node }) => unclearStatuses(node, locate)),
      ...unreadWarning(file, unread, "Put it in the list of tasks, with a status."),
    ],
    withStatuses: (statuses) =>
      edited(
        found.flatMap(({ node }, index) => {
          const task = tasks[index];
          const status = task && statuses.get(task.id);
          return status && status !== task.status ? changeStatus(text, node, status, style) : [];
        }),
      ),
    withTasks: (added) => edited(tasksEdit(text, found, tasks, added, style)),
    withNote: (index, note) =>
      edited(found.slice(index, index + 1).map(({ node }) => noteEdit(text, node, note, syntax))),
  };
}

function example(syntax: Syntax): string {
  if (syntax === yaml) return 'List them under "tasks:", each with "title: …" and "completed: false".';
  if (syntax === jsonLines) return 'Write each on a line, as {"id": "1", "title": "…", "status": "open"}.';
  return 'List them as {"userStories": [{"id": "US-001", "title": "…", "passes": false}]}.';
}
