import type { Node } from "jsonc-parser";
import {
  type Document,
  isAlias,
  isMap,
  isPair,
  isScalar,
  isSeq,
  type Pair,
  type ParsedNode,
  parseDocument,
} from "yaml";
import { backlogError, MAX_NESTING } from "../../backlog.js";
import { lineAt } from "../../text.js";
import { branch, endOfNode } from "./syntax.js";

type Entry = Pair<ParsedNode, ParsedNode | null>;

const COMMON_MISTAKES: [RegExp, string][] = [
  [/^<{7} /m, "a merge conflict is left"],
  [/^```/m, "a Markdown fence is left"],
  [/^[ -]*(?:\w+:)?\u00a0/m, "it has a no-break space in place of a plain one"],
];

/** We write to these fields, and a change to a shared value would reach other tasks. */
const WRITTEN = /status|state|done|complete|pass|note/i;

/** Reads YAML into the tree that JSON has. A node ends with its last character, before any comment or line break. */
export function parseYaml(text: string, file: string): Node {
  const refuse = (offset: number, problem: string, remedy?: string) =>
    backlogError({ file, line: lineAt(text, offset) }, problem, remedy);
  // The parser knows no lone carriage return. Its search for repeated keys takes quadratic time.
  const document: Document.Parsed = parseDocument(text.replace(/\r(?!\n)/g, "\n"), {
    uniqueKeys: false,
    prettyErrors: false,
  });
  const [error] = document.errors;
  if (error) {
    const cause = error.code === "MULTIPLE_DOCS" ? "it holds more than one document" : error.message;
    const mistake = COMMON_MISTAKES.map(([sign, problem]) => ({ at: text.search(sign), problem })).find(
      ({ at }) => at >= 0,
    );
    throw refuse(mistake?.at ?? error.pos[0], `this is not valid YAML: ${mistake?.problem ?? cause}`);
  }

  const convert = (node: ParsedNode | Entry, depth: number, key = ""): Node => {
    if (isPair(node)) {
      const name = convert(node.key, depth);
      const value = node.value ? convert(node.value, depth, String(name.value)) : scalar(null, endOfNode(name), 0);
      return branch("property", name.offset, endOfNode(value), [keyNode(name, text), value]);
    }
    const [start, end] = node.range;
    if (depth > MAX_NESTING) throw refuse(start, `the YAML is nested more than ${MAX_NESTING} deep`);
    if (isScalar(node)) return scalar(node.value, start, text.slice(start, end).trimEnd().length);
    if (isAlias(node)) {
      const target = node.resolve(document);
      const values = isSeq(target) ? target.items : [target];
      if (WRITTEN.test(key) || !values.every(isScalar)) {
        throw refuse(start, `the alias *${node.source} cannot be followed here`, "Write its value out in full.");
      }
      const children = values.map(({ value }) => scalar(value, start, end - start));
      return !isSeq(target) && children[0] ? children[0] : branch("array", start, end, children);
    }
    const children = node.items.map((item) => convert(item, depth + 1));
    const last = children.at(-1);
    return branch(isMap(node) ? "object" : "array", start, node.flow || !last ? end : endOfNode(last), children);
  };
  return document.contents ? convert(document.contents, 0) : scalar(null, 0, 0);
}

function scalar(value: unknown, offset: number, length: number): Node {
  if (value === null) return { type: "null", value, offset, length };
  if (typeof value === "boolean") return { type: "boolean", value, offset, length };
  if (typeof value === "number") return { type: "number", value, offset, length };
  return { type: "string", value: String(value), offset, length };
}

/** A key is text as it is written, because 1.1 and 1.10 are the same number. */
function keyNode(node: Node, text: string): Node {
  return node.type === "string" ? node : scalar(text.slice(node.offset, endOfNode(node)), node.offset, node.length);
}
