import type { Node } from "jsonc-parser";
import { normalizeWord } from "../status-words.js";

/** `name` is the key in lower case without separators, so that `depends_on` and `dependsOn` are one. */
export type Property = { key: string; name: string; value: Node; node: Node };

const propertyCache = new WeakMap<Node, Property[]>();

export function propertiesOf(object: Node): Property[] {
  if (object.type !== "object") return [];
  const properties =
    propertyCache.get(object) ??
    (object.children ?? []).flatMap((node) => {
      const [keyNode, value] = node.children ?? [];
      const key = String(keyNode?.value);
      return value ? [{ key, name: normalizeWord(key), value, node }] : [];
    });
  propertyCache.set(object, properties);
  return properties;
}

/** The first of these properties that holds a string or a number. */
export function firstScalar(object: Node, names: string[]): Property | undefined {
  const properties = propertiesOf(object);
  for (const name of names) {
    const found = properties.find((property) => property.name === name && scalarOf(property.value)?.trim());
    if (found) return found;
  }
  return undefined;
}

export function scalarOf(node: Node | undefined): string | undefined {
  return node?.type === "string" || node?.type === "number" ? String(node.value) : undefined;
}

/** A number as it is written, because the ids 1.1 and 1.10 are the same number. */
export function idAt(text: string, node: Node | undefined): string | undefined {
  const written = node?.type === "number" ? text.slice(node.offset, node.offset + node.length) : "";
  return /^[\d-]/.test(written) ? written : scalarOf(node);
}

export function textAt(object: Node, name: string): string | undefined {
  return scalarOf(firstScalar(object, [name])?.value);
}

/** The entries of a list, or a lone value as a list of one. */
export function entriesOf(node: Node): Node[] {
  return node.type === "array" ? (node.children ?? []) : [node];
}

/** Properties as indented text, which costs a model fewer tokens than JSON and needs no unescaping. */
export function describe(properties: Property[], indent = ""): string {
  return properties
    .map(({ key, value }) => ({ key, text: describeValue(value, `${indent}  `) }))
    .filter(({ text }) => text.trim() !== "")
    .map(({ key, text }) => `${indent}${key}:${text}`)
    .join("\n");
}

function describeValue(node: Node, indent: string): string {
  if (node.type === "object") return `\n${describe(propertiesOf(node), indent)}`;
  if (node.type !== "array") return node.type === "null" ? "" : ` ${node.value}`;
  return entriesOf(node)
    .map((entry) => `\n${indent}- ${describeValue(entry, `${indent}  `).trimStart()}`)
    .join("");
}
