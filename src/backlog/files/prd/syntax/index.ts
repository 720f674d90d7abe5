import { json } from "./json.js";
import { jsonLines } from "./json-lines.js";
import type { Syntax } from "./syntax.js";
import { yaml } from "./yaml.js";

/** Chooses by the file's extension, and else by how the text starts. Markdown and plain text have no syntax here. */
export function syntaxOf(file: string, text: string): Syntax | undefined {
  if (/\.(?:md|markdown)$/i.test(file)) return undefined;
  if (/\.ya?ml$/i.test(file)) return yaml;
  if (/^\s*\[\s*\{/.test(text)) return json;
  if (/\.(?:jsonl|ndjson)$/i.test(file) || /^\s*\{.*\}[ \t]*[\r\n]\s*\{/.test(text)) return jsonLines;
  return /\.json[c5]?$/i.test(file) || /^\s*\{/.test(text) ? json : undefined;
}
