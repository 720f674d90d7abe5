import { type Node, type ParseError, parseTree, printParseErrorCode } from "jsonc-parser";
import { backlogError, MAX_NESTING, quoted, type SourceLine } from "../../backlog.js";
import { insertion, lineAt } from "../../text.js";
import { endOfNode, replacement, type Syntax, sourceOf } from "./syntax.js";

export const json: Syntax = {
  parse: parseJson,
  replace: (_, node, value) => replacement(node, JSON.stringify(value)),
  append(text, container, entries) {
    const last = container.children?.at(-1);
    if (!last) return insertion(container.offset + 1, entries.join(", "));
    const separator = `,${breakBefore(text, last.offset) ?? " "}`;
    return insertion(endOfNode(last), separator + entries.join(separator));
  },
  value: (value) => JSON.stringify(value),
  object(text, model, members) {
    const entries = members.map(([key, value]) => json.member(text, key, json.value(value)));
    const inner = breakBefore(text, model.children?.[0]?.offset ?? 0);
    if (inner === undefined) return `{ ${entries.join(", ")} }`;
    return `{${inner}${entries.join(`,${inner}`)}${breakBefore(text, endOfNode(model) - 1) ?? " "}}`;
  },
  member: (_, key, value) => `${JSON.stringify(key)}: ${value}`,
  copy: sourceOf,
};

/** The line break and indentation before an offset, if nothing else stands there. */
function breakBefore(text: string, offset: number): string | undefined {
  const indent = /[\r\n]([ \t]*)$/.exec(text.slice(Math.max(0, offset - 200), offset))?.[1];
  return indent === undefined ? undefined : `\n${indent}`;
}

const COMMON_MISTAKES: [RegExp, string][] = [
  [/^(?:<{7}|={7}|>{7})/, "a merge conflict is left"],
  [/^```/, "a Markdown fence is left"],
  [/^[“”„]/, "it has curly quotes in place of straight ones"],
  [/^\u00a0/, "it has a no-break space in place of a plain one"],
];

/** `firstLine` is the line of the file on which the text starts. */
export function parseJson(text: string, file: string, firstLine = 1): Node {
  const locate = (offset: number) => ({ file, line: lineAt(text, offset) + firstLine - 1 });
  refuseDeepNesting(text, locate);
  const errors: ParseError[] = [];
  const root = parseTree(text, errors, { allowTrailingComma: true });
  const [error] = errors;
  if (root && !error) return root;
  const offset = error?.offset ?? 0;
  const cause = error ? printParseErrorCode(error.error).replace(/\B[A-Z]/g, " $&") : "no value";
  const near = text.slice(offset, offset + 30).split(/[\r\n]/, 1)[0] || "the end";
  const problem = COMMON_MISTAKES.find(([sign]) => sign.test(near))?.[1] ?? `${cause.toLowerCase()} at ${quoted(near)}`;
  throw backlogError(locate(offset), `this is not valid JSON: ${problem}`);
}

/** The parser recurses, so depth is measured first. */
function refuseDeepNesting(text: string, locate: (offset: number) => SourceLine): void {
  let depth = 0;
  for (const token of text.matchAll(/"[^"\\\n]*(?:\\.[^"\\\n]*)*"?|\/\/.*|[[\]{}]/g)) {
    if (token[0] === "]" || token[0] === "}") depth = Math.max(0, depth - 1);
    if ((token[0] === "[" || token[0] === "{") && ++depth > MAX_NESTING) {
      throw backlogError(locate(token.index), `the JSON is nested more than ${MAX_NESTING} deep`);
    }
  }
}
