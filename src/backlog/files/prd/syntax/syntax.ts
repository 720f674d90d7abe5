import type { Node } from "jsonc-parser";
import type { Edit } from "../../text.js";

export type Value = string | number | boolean | null | never[];
export type Member = [key: string, value: Value];

/** JSON, JSON Lines and YAML are read into the same tree, so they differ only in this. */
export type Syntax = {
  parse(text: string, file: string): Node;
  /** Gives a node another value, in the quotes that it has. */
  replace(text: string, node: Node, value: Value): Edit;
  /** Adds entries, which are made by the functions below, at the end of a list or an object. */
  append(text: string, container: Node, entries: string[]): Edit;
  value(value: Value): string;
  /** An object that is laid out like the model. */
  object(text: string, model: Node, members: Member[]): string;
  /** A key with its value. Without `model`, the value is one line. */
  member(text: string, key: string, value: string, model?: Node): string;
  /** A node as it is written, to be appended to a container in another version of the file. */
  copy(text: string, node: Node): string;
};

/** Makes a node that has children, for the parsers that do not make the tree themselves. */
export function branch(type: Node["type"], offset: number, end: number, children: Node[]): Node {
  const node = { type, offset, length: end - offset, children };
  for (const child of children) Object.assign(child, { parent: node });
  return node;
}

export function endOfNode({ offset, length }: Node): number {
  return offset + length;
}

export function sourceOf(text: string, node: Node): string {
  return text.slice(node.offset, endOfNode(node)).replace(/\r\n?/g, "\n");
}

export function replacement(node: Node, text: string): Edit {
  return { start: node.offset, end: endOfNode(node), text };
}
