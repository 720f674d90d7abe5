import { lineAt } from "../../backlog/files/text.js";
import { UsageError } from "../../base/errors.js";

/** The `template` still has to be interpolated. A name that stands alone has none, and takes the value from outside. */
export type Assignment = { name: string; template: string | undefined; where: string };

const GAP = /(?:\s+|#.*)*/y;
const NAME = /(?:export[^\S\n]+)?([\p{L}\p{N}_.[\]-]+)[^\S\n]*(?:([=:])[^\S\n]*|\n|$)/uy;
const VALUE = /'((?:[^'\\]|\\[\s\S])*)'|"((?:[^"\\]|\\[\s\S])*)"|(?!["'])(.*)/y;
const ESCAPES: Record<string, string> = { n: "\n", r: "\r", t: "\t", '"': '"', "\\": "\\", $: "$$" };

/** Reads an env file as Compose does. Node's own parser differs on quotes, escapes and comments. */
export function parseEnvFile(source: string, file: string): Assignment[] {
  const text = source.replace(/\r\n?/g, "\n");
  const assignments: Assignment[] = [];
  let offset = 0;
  const take = (pattern: RegExp) => {
    pattern.lastIndex = offset;
    const found = pattern.exec(text);
    offset += found?.[0].length ?? 0;
    return found;
  };
  for (take(GAP); offset < text.length; take(GAP)) {
    const where = `${file}:${lineAt(text, offset)}`;
    const [, name, sign] = take(NAME) ?? [];
    // The line itself is not shown, since it may hold a secret.
    if (!name) throw new UsageError(`${where}: expected NAME=VALUE`, { remedy: "Start a comment with #." });
    const value = sign ? take(VALUE) : undefined;
    if (value === null) throw new UsageError(`${where}: the quotes around the value of ${name} are not closed`);
    assignments.push({ name, template: value && templateOf(value), where });
  }
  return assignments;
}

function templateOf([, single, double, bare = ""]: RegExpExecArray): string {
  if (single !== undefined) return single.replaceAll("\\'", "'").replaceAll("$", () => "$$");
  if (double !== undefined) return double.replace(/\\(.)/g, (whole, char: string) => ESCAPES[char] ?? whole);
  return bare.replace(/ #.*/, "").trimEnd();
}
