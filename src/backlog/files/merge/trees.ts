import { getNodeValue, type Node } from "jsonc-parser";
import { numbering } from "../ids.js";
import { ID_NAMES, TITLE_NAMES } from "../prd/find.js";
import { replacement, type Syntax, sourceOf } from "../prd/syntax/syntax.js";
import { firstScalar, propertiesOf, scalarOf } from "../prd/tree.js";
import type { Edit } from "../text.js";
import type { TextMerge } from "./lines.js";

type Member = { node: Node; value: Node };

/** Merges value by value, and keeps our layout and comments. Nothing of ours is deleted. */
export function mergeTrees(syntax: Syntax, file: string, base: string, ours: string, theirs: string): TextMerge {
  const edits: Edit[] = [];
  let isClean = true;
  /** Their entries for our container. Where both sides took the next key for a new task, theirs gets the one after. */
  const copiesInto = (own: Node, other: Node, members: Member[]) => {
    const keys = propertiesOf(own).map(({ key }) => key);
    const nextKey = numbering([...keys, ...propertiesOf(other).map(({ key }) => key)]);
    return members.map(({ node, value }) => {
      const key = node.type === "property" ? String(node.children?.[0]?.value) : undefined;
      if (key === undefined || !keys.includes(key)) return syntax.copy(theirs, node);
      return syntax.member(theirs, nextKey?.() ?? `${key}-2`, syntax.copy(theirs, value), value);
    });
  };
  /** YAML's indentation belongs to the key, so all of their member takes the place of ours. */
  const takeTheirs = (own: Node, other: Node) => {
    const [target, source] =
      own.parent?.type === "property" && other.parent ? [own.parent, other.parent] : [own, other];
    edits.push(replacement(target, sourceOf(theirs, source)));
  };

  const merge = (old: Node | undefined, own: Node, other: Node): void => {
    if (same(old, other) || same(own, other)) return;
    if (own.type === other.type && own.children && (own.children.length > 0 || !same(old, own))) {
      if (isAnotherTask(old, own, other)) return;
      const [before, mine] = [membersOf(old), membersOf(own)];
      const added: Member[] = [];
      for (const [key, { node, value }] of membersOf(other)) {
        const existing = mine.get(key);
        if (existing) merge(before.get(key)?.value, existing.value, value);
        else if (!before.has(key)) added.push({ node, value });
      }
      if (added.length > 0) edits.push(syntax.append(ours, own, copiesInto(own, other, added)));
    } else if (same(old, own)) takeTheirs(own, other);
    else {
      const notes = joinedNotes(old, own, other);
      if (notes === undefined) isClean = false;
      else if (notes !== own.value) edits.push(syntax.replace(ours, own, notes));
    }
  };
  merge(syntax.parse(base, file), syntax.parse(ours, file), syntax.parse(theirs, file));
  return { edits, isClean };
}

function canonical(node: Node): string {
  return JSON.stringify(getNodeValue(node));
}

function same(a: Node | undefined, b: Node): boolean {
  return a !== undefined && canonical(a) === canonical(b);
}

function titleOf(node: Node | undefined): string | undefined {
  return node && scalarOf(firstScalar(node, TITLE_NAMES)?.value);
}

/** Whether our side has given the id to another task. */
function isAnotherTask(old: Node | undefined, own: Node, other: Node): boolean {
  const hasId = own.parent !== undefined && firstScalar(own, ID_NAMES) !== undefined;
  return hasId && titleOf(own) !== titleOf(old) && titleOf(own) !== titleOf(other);
}

/** An object's members by key, or by id where keys only count the tasks; a list's by id, title or value. */
function membersOf(container: Node | undefined): Map<string, Member> {
  const members = new Map<string, Member>();
  for (const node of container?.children ?? []) {
    const [key, value = node] = node.type === "property" ? (node.children ?? []) : [];
    const id = /^\d+$/.test(key?.value) ? firstScalar(value, ID_NAMES)?.value : undefined;
    let name = scalarOf(id ?? key ?? firstScalar(node, [...ID_NAMES, ...TITLE_NAMES])?.value) ?? canonical(node);
    while (members.has(name)) name += "\0";
    members.set(name, { node, value });
  }
  return members;
}

/** Where they added to a text of notes, that goes below ours. */
function joinedNotes(old: Node | undefined, own: Node, other: Node): string | undefined {
  const key = String(own.parent?.children?.[0]?.value);
  if (own.type !== "string" || other.type !== "string" || !/note|comment|learn|log/i.test(key)) return undefined;
  const [before, mine, theirs] = [scalarOf(old) ?? "", String(own.value), String(other.value)];
  if (theirs.startsWith(mine)) return theirs;
  const lines = (theirs.startsWith(before) ? theirs.slice(before.length) : theirs).split("\n");
  return [mine, ...lines.map((line) => line.trim()).filter((line) => !mine.includes(line))].join("\n");
}
