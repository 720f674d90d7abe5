import type { Node } from "jsonc-parser";
import { inCaseOf } from "../../status-words.js";
import { insertion } from "../../text.js";
import { json } from "./json.js";
import { endOfNode, replacement, type Syntax, sourceOf, type Value } from "./syntax.js";
import { parseYaml } from "./yaml-tree.js";

/** Text that needs no quotes, in a block or between brackets. All else is written as JSON, which is YAML too. */
const PLAIN = /^\p{L}(?:[\p{L}\p{N} ./_-]*[\p{L}\p{N}.])?$/u;
const RESERVED = /^(?:true|false|null|yes|no|on|off|y|n)$/i;

export const yaml: Syntax = {
  parse: parseYaml,
  replace(text, node, value) {
    const old = sourceOf(text, node);
    if (old !== "") return replacement(node, valueLike(old, value));
    const [before, after] = [text[node.offset - 1] === ":" ? " " : "", text[node.offset] === "#" ? " " : ""];
    return replacement(node, before + yaml.value(value) + after);
  },
  append(text, container, entries) {
    if (isFlow(text, container)) return json.append(text, container, entries);
    const lead = `\n${" ".repeat(columnOf(text, container.offset))}${container.type === "array" ? dashOf(text, container) : ""}`;
    const lines = entries.map((entry) => lead + entry.replace(/\n(?=.)/g, `\n${" ".repeat(lead.length - 1)}`));
    return insertion(endOfLine(text, endOfNode(container)), lines.join(""));
  },
  value: (value) =>
    typeof value === "string" && PLAIN.test(value) && !RESERVED.test(value) ? value : JSON.stringify(value),
  object(text, model, members) {
    const entries = members.map(([key, value]) => yaml.member(text, key, yaml.value(value)));
    return isFlow(text, model) ? `{ ${entries.join(", ")} }` : entries.join("\n");
  },
  member(text, key, value, model) {
    if (!model?.parent || !model.children || isFlow(text, model)) return `${yaml.value(key)}: ${value}`;
    const indent = " ".repeat(columnOf(text, model.offset) - columnOf(text, model.parent.offset));
    return `${yaml.value(key)}:\n${value.replace(/^(?=.)/gm, indent)}`;
  },
  copy: (text, node) => sourceOf(text, node).replace(new RegExp(`\n {0,${columnOf(text, node.offset)}}`, "g"), "\n"),
};

function valueLike(old: string, value: Value): string {
  const quote = /^["']/.exec(old)?.[0];
  if (quote && typeof value === "string" && PLAIN.test(value)) return quote + value + quote;
  return RESERVED.test(old) && RESERVED.test(String(value)) ? inCaseOf(old, String(value)) : yaml.value(value);
}

function isFlow(text: string, { offset }: Node): boolean {
  return text[offset] === "[" || text[offset] === "{";
}

/** The dash of a list's first entry, with the spaces after it. */
function dashOf(text: string, { offset }: Node): string {
  return /^- +(?=\S)/.exec(text.slice(offset, offset + 10))?.[0] ?? "- ";
}

export function columnOf(text: string, offset: number): number {
  let start = offset;
  while (start > 0 && text[start - 1] !== "\n" && text[start - 1] !== "\r") start--;
  return offset - start;
}

export function endOfLine(text: string, offset: number): number {
  const rest = /[^\r\n]*/y;
  rest.lastIndex = offset;
  return offset + (rest.exec(text)?.[0].length ?? 0);
}
