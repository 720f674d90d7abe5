import type { Node } from "jsonc-parser";
import { insertion } from "../../text.js";
import { json, parseJson } from "./json.js";
import { branch, endOfNode, type Syntax } from "./syntax.js";

/** The file is read as a list, whose entries are its lines. */
export const jsonLines: Syntax = {
  ...json,
  parse(text, file) {
    const lines = [...text.matchAll(/([^\r\n]*)(?:\r\n|\r|\n|$)/g)];
    const records = lines.flatMap(({ 1: line = "", index }, number) =>
      /^\s*(?:$|#|\/\/)/.test(line) ? [] : moved(parseJson(line, file, number + 1), index),
    );
    return branch("array", 0, text.length, records);
  },
  append(text, container, entries) {
    if (container.parent) return json.append(text, container, entries);
    return insertion(text.trimEnd().length, `\n${entries.join("\n")}`);
  },
  object: (_, __, members) => JSON.stringify(Object.fromEntries(members)),
  member: (_, key, value) => `${JSON.stringify(key)}:${value}`,
};

function moved(node: Node, by: number): Node {
  if (!node.children) return { ...node, offset: node.offset + by };
  const children = node.children.map((child) => moved(child, by));
  return branch(node.type, node.offset + by, endOfNode(node) + by, children);
}
