import { type Node, type ParseError, parseTree, printParseErrorCode } from "jsonc-parser";
import { backlogError, MAX_NESTING, quoted } from "../backlog.js";
import { normalizeWord } from "../status.js";
import { lineAt } from "../text.js";

/** `name` is the key in lower case without separators, so that `depends_on` and `dependsOn` are one. */
export type Property = { key: string; name: string; value: Node; node: Node };

const COMMON_MISTAKES: [RegExp, string][] = [
  [/^(?:<{7}|={7}|>{7})/, "a merge conflict is left"],
  [/^```/, "a Markdown fence is left"],
  [/^[“”„]/, "it has curly quotes in place of straight ones"],
  [/^\u00a0/, "it has a no-break space in place of a plain one"],
];

export function parseJson(text: string, file: string): Node {
  refuseDeepNesting(text, file);
  const errors: ParseError[] = [];
  const root = parseTree(text, errors, { allowTrailingComma: true });
  const [error] = errors;
  if (root && !error) return root;
  const offset = error?.offset ?? 0;
  const cause = error ? printParseErrorCode(error.error).replace(/\B[A-Z]/g, " $&") : "no value";
  const location = { file, line: lineAt(text, offset) };
  const near = text.slice(offset, offset + 30).split(/[\r\n]/, 1)[0] || "the end";
  const problem = COMMON_MISTAKES.find(([sign]) => sign.test(near))?.[1] ?? `${cause.toLowerCase()} at ${quoted(near)}`;
  throw backlogError(location, `this is not valid JSON: ${problem}`);
}

/** The parser recurses, so depth is measured first. */
function refuseDeepNesting(text: string, file: string): void {
  let depth = 0;
  for (const token of text.matchAll(/"[^"\\\n]*(?:\\.[^"\\\n]*)*"?|\/\/.*|[[\]{}]/g)) {
    if (token[0] === "]" || token[0] === "}") depth = Math.max(0, depth - 1);
    if ((token[0] === "[" || token[0] === "{") && ++depth > MAX_NESTING) {
      throw backlogError({ file, line: lineAt(text, token.index) }, `the JSON is nested more than ${MAX_NESTING} deep`);
    }
  }
}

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
