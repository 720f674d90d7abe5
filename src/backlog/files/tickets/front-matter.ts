import { isMap, isScalar, isSeq, parseDocument } from "yaml";
import { backlogError } from "../backlog.js";
import { endOf, type Line } from "../markdown/lines.js";
import { TRANSLATED_STATUS } from "../markdown/stated.js";
import { normalizeWord } from "../status-words.js";

export type FrontMatterEntry = {
  /** In lower case, without separators. */
  name: string;
  values: string[];
  /** The offsets of the value in the text, inside any quotes. */
  start: number;
  end: number;
  line: number;
};

const MAX_VALUE_CHARS = 4000;

/** The keys that we act on. The others are not parsed, so a colon in a description does no harm. */
const USED =
  /^(?:id|title|status|state|priority|labels?|tags|type|mode|assignees?|owner|hitl|afk|verify\w*|testcommand|depend\w*|deps|blockedby|model|agentmodel)$/;

export function parseFrontMatter(lines: Line[], file: string): FrontMatterEntry[] {
  const front = lines.filter(({ kind }) => kind === "front").slice(1, -1);
  const blocks: [Line, ...Line[]][] = [];
  for (const line of front) {
    if (/^[^\s#\]-]/.test(line.raw)) blocks.push([line]);
    else blocks.at(-1)?.push(line);
  }
  return blocks.flatMap(([line, ...rest]) => {
    const label = /^([^:]+):[ \t]*/.exec(line.raw);
    const name = normalizeWord(label?.[1] ?? "");
    if (!label || !(USED.test(name) || TRANSLATED_STATUS.test(name))) return [];
    const written = line.raw.slice(label[0].length);
    const below = rest.map(({ raw }) => raw.replaceAll("\t", "  ")).filter((raw) => raw.trim() !== "");
    const quote = /^["']/.test(written) ? 1 : 0;
    const bare =
      (quote ? written.slice(1).split(written.charAt(0))[0] : written.split(/(?:^|\s)#/)[0]?.trimEnd()) ?? "";
    const start = line.start + label[0].length + quote;
    const isPlain = below.length === 0 && !/^["'[]/.test(written);
    const values = isPlain ? [name === "status" ? bare : written.replace(/\s#\s.*/, "").trim()] : parse(written, below);
    if (!values)
      throw backlogError(
        { file, line: line.number },
        `the front matter's "${label[1]}" is not valid YAML, or too long`,
      );
    const last = rest.findLast(({ raw }) => /^\s+[^\s#]/.test(raw));
    return [{ name, values, start, end: last ? endOf(last) : start + bare.length, line: line.number }];
  });
}

function parse(written: string, below: string[]): string[] | undefined {
  // The usual list of plain words needs no parser, which takes most of the time in a large folder.
  if (below.length === 0 && /^\[[\w, -]*\]\s*$/.test(written)) return written.match(/[\w-]+(?: [\w-]+)*/g) ?? [];
  if (written.length + below.join("").length > MAX_VALUE_CHARS) return undefined;
  // People leave @name and #12 unquoted in lists, which YAML does not allow.
  const source = [`value: ${written}`, ...below].join("\n").replace(/(?<=[[,] ?|^\s{0,8}- )[@#](?=\w)/gm, "");
  const { contents, errors } = parseDocument(source, { schema: "failsafe" });
  if (errors.length > 0 || !isMap(contents))
    return below.length === 0 && !written.startsWith("[") ? [written] : undefined;
  const value = contents.items[0]?.value;
  return (isSeq(value) ? value.items : [value]).flatMap((item) => (isScalar(item) ? String(item.value).trim() : []));
}
