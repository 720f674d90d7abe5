import { type Field, fieldsIn } from "../markdown/fields.js";
import { indentOf, type Line, parseHeading } from "../markdown/lines.js";
import { parseStated, STATUS, statedInField, TRANSLATED_STATUS } from "../markdown/stated.js";
import { statusOf } from "../status.js";
import { meaningOfWord, normalizeWord } from "../status-words.js";
import type { Entry } from "./entry.js";
import { inlineStatus, type Placed } from "./inline.js";
import { explicitId, splitLabel } from "./tags.js";

// Headings and list items that have a status in place of a box: in their title, or on a "Status:" line below it.

const LEAD = /^(?: {0,3}#{1,6}|\s*(?:[-*+•]|\d{1,9}[.)]))\s+/;
const RANK = /^priority (\d{1,4})\s*[:—–-]\s+(?=\S)/i;
const NO_TASK =
  /^(?:(?:current|overall|project|document|executive|implementation)?(?:status|state|progress|summary|overview|info|information)|metadata|notes?|legend|context|background|introduction|goals?|tasks?|plan)$/;
const MAX_LINES_BELOW = 200;

export function wordedEntries(lines: Line[]): Entry[] {
  const hasOneTitle = lines.filter((line) => parseHeading(line)?.level === 1).length === 1;
  return lines.flatMap((line, index) => {
    const entry = parseEntry(line, () => linesBelow(lines, index));
    const isDocument = hasOneTitle && parseHeading(line)?.level === 1;
    return entry && !isDocument ? entry : [];
  });
}

function parseEntry(line: Line, below: () => Line[]): Entry | undefined {
  const lead = LEAD.exec(line.text)?.[0];
  if (lead === undefined) return undefined;
  const form = lead.includes("#") ? "heading" : "item";
  const text = line.text.slice(lead.length).trimEnd();
  const inline = inlineStatus(text, line.start + lead.length, line.number);
  const field = statusField(below(), form);
  const [first, ...others] = [field, inline?.stated].filter((stated) => stated !== undefined);
  if (!first) return undefined;
  const whole = inline?.title ?? text;
  const rank = RANK.exec(whole);
  const named = whole.slice(rank?.[0].length);
  const label = splitLabel(named);
  const isDecoration = form === "heading" && first.place === "start symbol" && !label && !explicitId(named);
  if (isDecoration || !canBeTitle(named)) return undefined;
  return {
    line,
    lead: line.raw.slice(0, lead.length),
    mark: "",
    status: first.meaning && statusOf(first.meaning),
    title: label?.title ?? named,
    form,
    indent: indentOf(lead),
    id: label?.id,
    stated: [first, ...others],
    fields: rank ? [{ name: "priority", value: rank[1] ?? "", start: line.start, line, below: [] }] : [],
  };
}

/** A legend, a field or a section such as "Summary" may have a status too. */
export function canBeTitle(title: string): boolean {
  if (title.startsWith("`")) return !/^`\[.?\]`$/.test(title);
  const word = normalizeWord(title);
  const isStatus = meaningOfWord(word) !== undefined && !/^(?:testing|review|qa|planning)$/.test(word);
  const isField = /^\W*(?:status|state)\W*[:：]/i.test(title) || TRANSLATED_STATUS.test(word);
  return word !== "" && !title.startsWith("=") && !NO_TASK.test(word) && !isStatus && !isField;
}

/** The lines of a heading's own text or of a list item, up to any heading but "Status". */
function linesBelow(lines: Line[], index: number): Line[] {
  const [first] = lines.slice(index, index + 1);
  const level = first && parseHeading(first)?.level;
  const indent = indentOf(first?.text ?? "");
  const below: Line[] = [];
  for (let line = lines[index + 1]; line && below.length < MAX_LINES_BELOW; line = lines[index + 1 + below.length]) {
    const heading = parseHeading(line);
    if (heading && !(level && heading.level > level && /^\W*status\b/i.test(heading.title))) break;
    if (!level && line.text.trim() !== "" && indentOf(line.text) <= indent) break;
    below.push(line);
  }
  return below;
}

function statusField(below: Line[], form: Entry["form"]): Placed | undefined {
  // What is indented further belongs to a nested item.
  const indent = form === "heading" ? 0 : indentOf(below.find(({ text }) => text.trim() !== "")?.text ?? "");
  const own = below.filter(({ text }) => indentOf(text) <= indent + 1);
  const fields = fieldsIn(own).filter(({ name }) => STATUS.test(name) || TRANSLATED_STATUS.test(name));
  const field = fields.find(({ name }) => name === "status") ?? fields.find((one) => statedInField(one)?.meaning);
  return field ? placedField(field) : own.map(statusWithinLine).find(Boolean);
}

function placedField(field: Field): Placed | undefined {
  const stated = statedInField(field);
  if (!stated) return undefined;
  const isOneLine = field.value !== "" && !/^\s*[|#]/.test(field.line.text);
  const before = isOneLine ? field.line.text.slice(0, stated.start - field.line.start) : "Status: ";
  return { ...stated, place: "field", before, after: isOneLine ? (/^[*_`]*/.exec(stated.remark)?.[0] ?? "") : "" };
}

/** Finds the status in a line of several fields, such as "**Size:** S | **Status:** Done". */
function statusWithinLine({ text, start, number }: Line): Placed | undefined {
  const match = /\s[|·]\s+\**status\**:\**\s+(?=\S)/i.exec(text);
  if (!match) return undefined;
  const at = match.index + match[0].length;
  return { ...parseStated(text.slice(at), start + at, number), place: "field", before: "Status: ", after: "" };
}
