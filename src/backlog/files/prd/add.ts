import type { Node } from "jsonc-parser";
import type { NewTask, Task } from "../../task.js";
import { freshTitles, numbering, slugify } from "../ids.js";
import type { Edit } from "../text.js";
import { ID_NAMES, type TaskNode, TITLE_NAMES } from "./find.js";
import { DEPENDS } from "./links.js";
import type { Member } from "./syntax/syntax.js";
import { hashedId } from "./tools.js";
import { firstScalar, propertiesOf, scalarOf } from "./tree.js";
import { type Style, statusEntries } from "./write.js";

/** New tasks follow the last one, and have its keys. */
export function tasksEdit(text: string, found: TaskNode[], existing: Task[], added: NewTask[], style: Style): Edit[] {
  const { syntax, tool } = style;
  const model = found.at(-1);
  if (!model) return [];
  const idField = firstScalar(model.node, ID_NAMES);
  const ids = found.flatMap(({ node, key }) => scalarOf(firstScalar(node, ID_NAMES)?.value) ?? key ?? []);
  const nextNumber = tool ? undefined : numbering(ids);
  // An object may count its keys apart from the ids, as in "0": {"id": "MAP-001"}.
  const nextKey = model.key === ids.at(-1) ? undefined : numbering(found.flatMap(({ key }) => key ?? []));
  const fresh = freshTitles(existing.flatMap(({ id, title }) => [id, title]));
  const titleKey = firstScalar(model.node, TITLE_NAMES.slice(0, TITLE_NAMES.indexOf("description")))?.key ?? "title";
  const last = existing.reduce((most, { priority }) => Math.max(most, priority ?? most), 0);
  const entries = added.map((task, index) => {
    const title = idField && (nextNumber || tool) ? task.title : fresh(task.title);
    const id = tool
      ? hashedId(ids.at(-1) ?? "task", `${ids.length + index} ${title}`)
      : (nextNumber?.() ?? slugify(title));
    const members: Member[] = [];
    if (idField) members.push([idField.key, idField.value.type === "number" && /^\d+$/.test(id) ? Number(id) : id]);
    members.push([titleKey, title], ["description", task.body]);
    members.push(...(tool?.required(model.node) ?? usualMembers(model.node, last + index + 1)));
    const object = syntax.object(text, model.node, [...members, ...statusEntries(style, "open")]);
    return model.key === undefined ? object : syntax.member(text, nextKey?.() ?? id, object, model.node);
  });
  return [syntax.append(text, model.list, entries)];
}

function usualMembers(model: Node, priority: number): Member[] {
  return propertiesOf(model).flatMap(({ key, name, value }): Member[] => {
    if (name === "priority" && value.type === "number") return [[key, priority]];
    return value.type === "array" && (DEPENDS.test(name) || /criteria/.test(name)) ? [[key, []]] : [];
  });
}
