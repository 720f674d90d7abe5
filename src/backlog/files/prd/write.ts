import type { Node } from "jsonc-parser";
import type { NewTask, Task } from "../../task.js";
import type { TaskStatus } from "../../task-status.js";
import { freshTitles, numbering, slugify } from "../ids.js";
import { detectStatusWords } from "../status.js";
import { type Edit, insertion } from "../text.js";
import { ID_NAMES, type TaskNode, TITLE_NAMES } from "./find.js";
import { DEPENDS } from "./links.js";
import { isStatusField, isWordField, statusEdits, type Vocabulary, valueLike } from "./status.js";
import { firstScalar, type Property, propertiesOf, scalarOf } from "./tree.js";

/** How this file writes a status. */
export type Style = { fields: Property[]; words: Vocabulary };

export function detectPrdStyle(found: TaskNode[]): Style {
  const fields = found.map(({ node }) => propertiesOf(node).filter(isStatusField));
  const words = fields.flat().flatMap((field) => (isWordField(field) ? (scalarOf(field.value) ?? []) : []));
  return { fields: fields.find(({ length }) => length > 0) ?? [], words: detectStatusWords(words) };
}

export function statusEntries({ fields, words }: Style, status: TaskStatus): [string, unknown][] {
  if (fields.length === 0) return [["passes", status === "done"]];
  return fields.map((field) => [field.key, valueLike(field, status, words)]);
}

export function changeStatus(text: string, task: Node, status: TaskStatus, style: Style): Edit[] {
  const edits = statusEdits(task, status, style.words);
  const isSaid = status === "open" || (status === "blocked" && !style.fields.some(isWordField));
  if (isSaid || propertiesOf(task).some(isStatusField)) return edits;
  return [...edits, append(text, task, statusEntries(style, status).map(member))];
}

export function noteEdit(text: string, task: Node, note: string): Edit {
  const notes = propertiesOf(task).findLast(({ name }) => name === "notes")?.value;
  if (notes?.type === "array") return append(text, notes, [JSON.stringify(note)]);
  if (notes?.type === "string") {
    return insertion(notes.offset + notes.length - 1, JSON.stringify(notes.value ? `\n${note}` : note).slice(1, -1));
  }
  const keys = new Set(propertiesOf(task).map(({ key }) => key));
  let key = "notes";
  for (let count = 2; keys.has(key); count++) key = `notes${count}`;
  return append(text, task, [member([key, note])]);
}

/** New tasks follow the last one, and have its keys. */
export function tasksEdit(text: string, found: TaskNode[], existing: Task[], added: NewTask[], style: Style): Edit[] {
  const model = found.at(-1);
  if (!model) return [];
  const idField = firstScalar(model.node, ID_NAMES);
  const ids = found.flatMap(({ node, key }) => scalarOf(firstScalar(node, ID_NAMES)?.value) ?? key ?? []);
  const nextNumber = numbering(ids);
  const fresh = freshTitles(existing.flatMap(({ id, title }) => [id, title]));
  const titleKey = firstScalar(model.node, TITLE_NAMES.slice(0, TITLE_NAMES.indexOf("description")))?.key ?? "title";
  const last = existing.reduce((most, { priority }) => Math.max(most, priority ?? most), 0);
  const entries = added.map((task, index) => {
    const title = idField && nextNumber ? task.title : fresh(task.title);
    const id = nextNumber?.() ?? slugify(title);
    const members: [string, unknown][] = [];
    if (idField) members.push([idField.key, idField.value.type === "number" && /^\d+$/.test(id) ? Number(id) : id]);
    members.push([titleKey, title], ["description", task.body]);
    for (const { key, name, value } of propertiesOf(model.node)) {
      if (name === "priority" && value.type === "number") members.push([key, last + index + 1]);
      if (value.type === "array" && (DEPENDS.test(name) || /criteria/.test(name))) members.push([key, []]);
    }
    const object = laidOutLike(text, model.node, [...members, ...statusEntries(style, "open")].map(member));
    return model.key === undefined ? object : `${JSON.stringify(id)}: ${object}`;
  });
  return [append(text, model.list, entries)];
}

function member([key, value]: [string, unknown]): string {
  return `${JSON.stringify(key)}: ${JSON.stringify(value)}`;
}

/** The line break and indentation before an offset, if nothing else stands there. */
function breakBefore(text: string, offset: number): string | undefined {
  const indent = /[\r\n]([ \t]*)$/.exec(text.slice(Math.max(0, offset - 200), offset))?.[1];
  return indent === undefined ? undefined : `\n${indent}`;
}

function laidOutLike(text: string, model: Node, members: string[]): string {
  const inner = breakBefore(text, model.children?.[0]?.offset ?? 0);
  if (inner === undefined) return `{ ${members.join(", ")} }`;
  return `{${inner}${members.join(`,${inner}`)}${breakBefore(text, model.offset + model.length - 1) ?? " "}}`;
}

export function append(text: string, container: Node, entries: string[]): Edit {
  const last = container.children?.at(-1);
  if (!last) return insertion(container.offset + 1, entries.join(", "));
  const separator = `,${breakBefore(text, last.offset) ?? " "}`;
  return insertion(last.offset + last.length, separator + entries.join(separator));
}
