import {
  type Document,
  isMap,
  isNode,
  isScalar,
  Lexer,
  LineCounter,
  type Node,
  Parser,
  parseDocument,
  visit,
  type YAMLMap,
} from "yaml";
import { decodeText } from "../backlog/files/text.js";
import { messageOf, UsageError } from "../base/errors.js";
import { size } from "../base/format.js";

export const MOST_YAML_BYTES = 2 ** 18;
const MOST_NESTING = 32;
const MOST_ALIASES = 100;

export type Yaml = {
  document: Document;
  data: unknown;
  source: string;
  /** The file and line of an offset. */
  at: (offset: number) => string;
};

/** Reads a settings file as YAML. What could take long or much memory to read is refused first. */
export function readYaml(bytes: Buffer, file: string, dialect: "settings" | "compose" = "settings"): Yaml {
  if (bytes.length > MOST_YAML_BYTES) throw new UsageError(`${file} is larger than ${size(MOST_YAML_BYTES)}`);
  const source = decodeText(bytes, file).replace(/\r\n?/g, "\n");
  const lineCounter = new LineCounter();
  const at = (offset: number) => `${file}:${lineCounter.linePos(offset).line}`;
  refuseDeepNesting(source, lineCounter, at);
  // The parser's own search for repeated keys takes quadratic time.
  const document = parseDocument(source, { merge: true, prettyErrors: false, stringKeys: true, uniqueKeys: false });

  const isComposeTag = ({ pos }: { pos: [number, number] }) => /^!(reset|override)$/.test(source.slice(...pos));
  const [flaw] = [
    ...document.errors,
    ...document.warnings.filter((each) => dialect !== "compose" || !isComposeTag(each)),
  ];
  if (flaw) {
    refusePasted({ source, at });
    const problem = flaw.code === "MULTIPLE_DOCS" ? "a second document starts here" : flaw.message;
    throw new UsageError(`${at(flaw.pos[0])}: not valid YAML: ${problem}`, {
      remedy: "Indent with spaces, and quote a value that starts with * ! @ or holds a colon.",
    });
  }
  const services = dialect === "compose" ? document.contents : document.get("services");
  if (isNode(services)) keepAsTyped(services);
  tidy(document, at, { keepsEmptyKeys: dialect === "compose" });
  return { document, data: plainData(document, file), source, at };
}

/** Building a document recurses, so depth is measured first, by the stage that does not. It also counts the lines. */
function refuseDeepNesting(source: string, lineCounter: LineCounter, at: Yaml["at"]): void {
  const parser = new Parser(lineCounter.addNewLine);
  lineCounter.addNewLine(0);
  for (const lexeme of new Lexer().lex(source)) {
    Array.from(parser.next(lexeme));
    // The stack also holds the document and the value that is being read.
    if (parser.stack.length > MOST_NESTING + 2) {
      throw new UsageError(`${at(parser.offset - 1)}: this is nested more than ${MOST_NESTING} deep`);
    }
  }
}

/** What copying from a web page leaves in a file, and what other errors would not point to. */
export function refusePasted({ source, at }: Pick<Yaml, "source" | "at">): void {
  const fence = source.search(/^```/m);
  if (fence >= 0) throw new UsageError(`${at(fence)}: this is a Markdown fence`, { remedy: "Delete the ``` lines." });
  const space = source.search(/^ *(?:- )?(?:-|\w+:)?\u00a0/m);
  if (space >= 0) throw new UsageError(`${at(space)}: this line has a no-break space`, { remedy: "Type a plain one." });
}

/** Any value of a service may hold a variable, so all of them are read as text. */
function keepAsTyped(node: Node): void {
  visit(node, {
    Scalar(_, scalar) {
      if (scalar.tag === "!reset") scalar.value = null;
      else if (["number", "boolean"].includes(typeof scalar.value)) scalar.value = scalar.source;
    },
  });
}

function tidy(document: Document, at: Yaml["at"], { keepsEmptyKeys }: { keepsEmptyKeys: boolean }): void {
  const [env, versions] = [document.get("env"), document.get("versions")];
  // A variable's value is what was typed: 1.10 and 007 are not numbers, and nothing is the empty text.
  for (const { value } of isMap(env) ? env.items : []) {
    if (isScalar(value) && typeof value.value !== "string") value.value = value.source ?? "";
  }
  // Node 22.10 is not Node 22.1.
  for (const { value } of isMap(versions) ? versions.items : []) {
    if (isScalar(value) && typeof value.value === "number") value.value = value.source;
  }
  const anchors = new Set<string | undefined>();
  let aliases = 0;
  visit(document, {
    // A key whose items are all commented out says nothing.
    Pair: (_, { value }) =>
      !keepsEmptyKeys && (value === null || (isScalar(value) && value.value === null)) ? visit.REMOVE : undefined,
    Value: (_, node) => {
      anchors.add(node.anchor);
      if (isMap(node)) refuseRepeatedKeys(node, at);
    },
    Alias: (_, { source, range }) => {
      const place = at(range?.[0] ?? 0);
      if (++aliases > MOST_ALIASES) throw new UsageError(`${place}: there are more than ${MOST_ALIASES} aliases`);
      if (anchors.has(source)) return;
      throw new UsageError(`${place}: YAML takes *${source} for an alias`, {
        remedy: `Put it in quotes: "*${source}"`,
      });
    },
  });
}

function refuseRepeatedKeys({ items }: YAMLMap, at: Yaml["at"]): void {
  const seen = new Map<unknown, number>();
  for (const { key } of items) {
    if (!isScalar(key)) continue;
    const [first, offset] = [seen.get(key.value), key.range?.[0] ?? 0];
    if (first !== undefined) {
      throw new UsageError(`${at(offset)}: the key ${JSON.stringify(key.source)} is also at ${at(first)}`, {
        remedy: "Give each key once.",
      });
    }
    seen.set(key.value, offset);
  }
}

function plainData(document: Document, file: string): unknown {
  try {
    return document.toJS({ maxAliasCount: MOST_ALIASES }) ?? {};
  } catch (cause) {
    throw new UsageError(`${file}: its aliases cannot be expanded`, { cause, detail: messageOf(cause) });
  }
}
