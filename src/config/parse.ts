import { type Document, isMap, isNode, isScalar, isSeq } from "yaml";
import * as z from "zod";
// As `z.core.toDotPath`, it would bring all of zod's languages into the bundle.
import { toDotPath } from "zod/v4/core";
import { UsageError } from "../base/errors.js";
import { describeValue } from "./values.js";
import { readYaml, refusePasted } from "./yaml.js";

const MOST_PROBLEMS = 10;
const TYPES: Record<string, string> = {
  object: "keys with values",
  record: "keys with values",
  array: "a list",
  string: "some text",
  boolean: "true or false",
};

/** Reads a YAML file by a schema. Each problem is told with its line and key. */
export function parseSettings<T>(bytes: Buffer, file: string, schema: z.ZodType<T>): T {
  const yaml = readYaml(bytes, file);
  const { document, at } = yaml;
  const result = schema.safeParse(yaml.data, { error: wording });
  if (result.success) return result.data;
  refusePasted(yaml);
  const [first, ...others] = result.error.issues
    .flatMap((issue) => pathsOf(issue).map((path) => ({ path, issue, offset: offsetOf(document, path) })))
    .sort((a, b) => a.offset - b.offset)
    .slice(0, MOST_PROBLEMS)
    .map(({ path, issue, offset }) => [at(offset), toDotPath(path), issue.message].filter(Boolean).join(": "));
  throw new UsageError(first ?? `${file} is not valid`, { detail: others.join("\n") || undefined });
}

export function wording(issue: z.core.$ZodRawIssue): string | undefined {
  const got = `and got ${describeValue(issue.input)}`;
  if (issue.code === "unrecognized_keys" && issue.inst instanceof z.ZodObject) {
    return `unknown key. The keys here are: ${Object.keys(issue.inst.shape).join(", ")}`;
  }
  if (issue.code === "invalid_value") return `expected one of ${issue.values.join(", ")}, ${got}`;
  if (issue.code === "invalid_type") return `expected ${TYPES[issue.expected] ?? issue.expected}, ${got}`;
  if (issue.code === "invalid_key") return issue.issues[0]?.message;
  if (issue.code === "invalid_union") return issue.errors.map(([first]) => first?.message).join("; or ");
  return undefined;
}

function pathsOf(issue: z.core.$ZodIssue): PropertyKey[][] {
  return issue.code === "unrecognized_keys" ? issue.keys.map((key) => [...issue.path, key]) : [issue.path];
}

/** Where the deepest key or item of a path stands that the file really has. */
function offsetOf(document: Document, path: PropertyKey[]): number {
  let node: unknown = document.contents;
  let offset = 0;
  for (const step of path) {
    let marker: unknown;
    if (isMap(node)) {
      const pair = node.items.find(({ key }) => isScalar(key) && key.value === step);
      marker = pair?.key;
      node = pair?.value ?? node;
    } else if (isSeq(node) && typeof step === "number") {
      node = node.items[step];
      marker = node;
    }
    if (isNode(marker)) offset = marker.range?.[0] ?? offset;
  }
  return offset;
}
