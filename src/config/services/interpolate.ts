import { UsageError } from "../../base/errors.js";
import { oneLine } from "../../base/format.js";

/** `isNeeded` says that the text has no default for the variable. */
export type Lookup = (name: string, isNeeded: boolean) => string | undefined;

const REFERENCE = /\$(?:(\$)|([a-z_]\w*)|\{)/i;
const BRACED = /^([a-z_]\w*)(?:(:?)([-+?])(.*))?$/is;
const MOST_LENGTH = 2 ** 17;

/** Fills in variables as Compose does: `$A`, `${A}`, `${A:-default}`, `${A:+other}`, `${A:?message}`, and `$$` for `$`. */
export function interpolate(text: string, lookup: Lookup, where: string): string {
  let [result, rest] = ["", text];
  for (let found = REFERENCE.exec(rest); found; found = REFERENCE.exec(rest)) {
    const [whole, dollar, name] = found;
    result += rest.slice(0, found.index);
    rest = rest.slice(found.index + whole.length);
    if (dollar || name) {
      result += name ? (lookup(name, true) ?? "") : "$";
      continue;
    }
    const end = closingBrace(rest);
    const braced = end < 0 ? null : BRACED.exec(rest.slice(0, end));
    if (!braced) {
      throw new UsageError(
        `${where}: \${${oneLine(rest.slice(0, end < 0 ? undefined : end + 1), 40)} is not a variable`,
        {
          remedy: "Write $$ for a dollar sign.",
        },
      );
    }
    result += substitute(braced, lookup, where);
    rest = rest.slice(end + 1);
  }
  if (result.length > MOST_LENGTH) throw new UsageError(`${where}: with its variables filled in, this is too long`);
  return result + rest;
}

function substitute([, name = "", colon, operator, word = ""]: RegExpExecArray, lookup: Lookup, where: string): string {
  const value = lookup(name, operator === undefined);
  const isSet = colon ? Boolean(value) : value !== undefined;
  if (operator === (isSet ? "+" : "-")) return interpolate(word, lookup, where);
  if (operator !== "?" || isSet) return value ?? "";
  throw new UsageError(`${where}: the variable ${name} needs a value${word && `: ${oneLine(word, 200)}`}`, {
    remedy: "Set it in .env, or under `env` in sandbox.yaml.",
  });
}

function closingBrace(text: string): number {
  let depth = 1;
  for (const { 0: brace, index } of text.matchAll(/[{}]/g)) {
    depth += brace === "{" ? 1 : -1;
    if (depth === 0) return index;
  }
  return -1;
}
