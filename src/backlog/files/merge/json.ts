import { getNodeValue, type Node } from "jsonc-parser";
import { ID_NAMES, TITLE_NAMES } from "../prd/find.js";
import { firstScalar, parseJson, scalarOf } from "../prd/tree.js";
import { append } from "../prd/write.js";
import type { Edit } from "../text.js";
import type { TextMerge } from "./lines.js";

type Member = { node: Node; value: Node };

/** Merges value by value, and keeps our layout and comments. Nothing of ours is deleted. */
export function mergeJson(file: string, base: string, ours: string, theirs: string): TextMerge {
  const edits: Edit[] = [];
  let isClean = true;
  const raw = ({ offset, length }: Node) => theirs.slice(offset, offset + length).replace(/\r\n?/g, "\n");
  const replace = ({ offset, length }: Node, text: string) => edits.push({ start: offset, end: offset + length, text });

  const merge = (old: Node | undefined, own: Node, other: Node): void => {
    if (same(old, other) || same(own, other)) return;
    if (own.type === other.type && own.children) {
      if (isAnotherTask(old, own, other)) return;
      const [before, mine] = [membersOf(old), membersOf(own)];
      const added: string[] = [];
      for (const [key, { node, value }] of membersOf(other)) {
        const existing = mine.get(key);
        if (existing) merge(before.get(key)?.value, existing.value, value);
        else if (!before.has(key)) added.push(raw(node));
      }
      if (added.length > 0) edits.push(append(ours, own, added));
    } else if (same(old, own)) replace(own, raw(other));
    else {
      const notes = joinedNotes(old, own, other);
      if (notes === undefined) isClean = false;
      else if (notes !== own.value) replace(own, JSON.stringify(notes));
    }
  };
  merge(parseJson(base, file), parseJson(ours, file), parseJson(theirs, file));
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

/** An object's members by key; a list's by id, title or value. */
function membersOf(container: Node | undefined): Map<string, Member> {
  const members = new Map<string, Member>();
  for (const node of container?.children ?? []) {
    const [key, value = node] = node.type === "property" ? (node.children ?? []) : [];
    let name = scalarOf(key ?? firstScalar(node, [...ID_NAMES, ...TITLE_NAMES])?.value) ?? canonical(node);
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
