import type { Node } from "jsonc-parser";
import type { TaskStatus } from "../../task-status.js";
import { detectStatusWords, type Vocabulary } from "../status-words.js";
import { type Edit, insertion } from "../text.js";
import type { TaskNode } from "./find.js";
import { isStatusField, isWordField, newValue, valueLike } from "./status.js";
import { endOfNode, type Member, type Syntax } from "./syntax/syntax.js";
import { yaml } from "./syntax/yaml.js";
import type { Tool } from "./tools.js";
import { type Property, propertiesOf, scalarOf } from "./tree.js";

/** How this file writes a status. */
export type Style = { syntax: Syntax; tool: Tool | undefined; fields: Property[]; words: Vocabulary };

export function detectPrdStyle(found: TaskNode[], syntax: Syntax, tool: Tool | undefined): Style {
  const fields = found.map(({ node }) => propertiesOf(node).filter(isStatusField));
  const used = fields.flat().flatMap((field) => (isWordField(field) ? (scalarOf(field.value) ?? []) : []));
  const words = tool?.words ?? detectStatusWords(used);
  return { syntax, tool, words, fields: fields.find(({ length }) => length > 0) ?? [] };
}

export function statusEntries({ syntax, tool, fields, words }: Style, status: TaskStatus): Member[] {
  if (fields.length > 0) return fields.map((field) => [field.key, valueLike(field, status, words)]);
  // ralphy, whose format YAML backlogs tend to have, reads "completed".
  return [tool ? ["status", words[status]] : [syntax === yaml ? "completed" : "passes", status === "done"]];
}

export function changeStatus(text: string, task: Node, status: TaskStatus, style: Style): Edit[] {
  const { syntax, tool } = style;
  const edits = propertiesOf(task).flatMap((field) => {
    const value = field.key === tool?.closedAt && status !== "done" ? null : newValue(field, status, style.words, tool);
    return value === undefined ? [] : syntax.replace(text, field.value, value);
  });
  const isSaid = status === "open" || (status === "blocked" && !style.fields.some(isWordField));
  if (isSaid || propertiesOf(task).some(isStatusField)) return edits;
  return [...edits, addMembers(text, task, statusEntries(style, status), syntax)];
}

export function noteEdit(text: string, task: Node, note: string, syntax: Syntax): Edit {
  const notes = propertiesOf(task).findLast(({ name }) => name === "notes")?.value;
  if (notes?.type === "array") return syntax.append(text, notes, [syntax.value(note)]);
  if (notes?.type === "string") {
    const added = notes.value ? `\n${note}` : note;
    if (text[notes.offset] === '"') return insertion(endOfNode(notes) - 1, JSON.stringify(added).slice(1, -1));
    return syntax.replace(text, notes, notes.value.trimEnd() + added);
  }
  const keys = new Set(propertiesOf(task).map(({ key }) => key));
  let key = "notes";
  for (let count = 2; keys.has(key); count++) key = `notes${count}`;
  return addMembers(text, task, [[key, note]], syntax);
}

function addMembers(text: string, object: Node, members: Member[], syntax: Syntax): Edit {
  const entries = members.map(([key, value]) => syntax.member(text, key, syntax.value(value)));
  return syntax.append(text, object, entries);
}
