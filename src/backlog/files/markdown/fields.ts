import { commandsIn, scriptIn } from "../command.js";
import { normalizeWord } from "../status-words.js";
import { indentOf, type Line, parseHeading } from "./lines.js";

/** A line such as "Status: done", "- **Status:** done", "| Status | done |" or the heading "## Status". */
export type Field = {
  /** In lower case, without spaces. */
  name: string;
  value: string;
  /** The offset of the value in the text. */
  start: number;
  line: Line;
  /** For a field with no value on its own line: the section or list that follows it. */
  below: Line[];
};

const LABEL =
  /^[\s>]*(?:(?:[-*+]|#{1,6})\s+)?[*_]{0,2}(\p{L}[\p{L} _-]{1,24}?)(?:[*_]{1,2} ?[:：]| ?[:：](?:[*_]{1,2}(?=\s|$))?)\s*/u;
const ROW = /^\s*\|\s*[*_]{0,2}([a-z][a-z _-]{1,24}):?[*_]{0,2}\s*\|\s*(?=[^|]*\|\s*$)/i;
const MAX_BELOW = 200;

export const VERIFY = /^(?:verify|verification|validate|validation)(?:commands?|with)?$|^testcommands?$/;
export const DEPENDS = /^(?:blockedby|dependson|depends|dependency|dependencies|deps|prerequisites)$/;

export function fieldsIn(lines: Line[]): Field[] {
  return lines.flatMap((line, index) => {
    const label =
      LABEL.exec(line.text) ?? (/^\s*\|[\s:]*-/.test(lines[index + 1]?.text ?? "") ? null : ROW.exec(line.text));
    const name = label?.[1] ?? parseHeading(line)?.title ?? /^\s*\*\*([a-z ]{2,24})\*\*\s*$/i.exec(line.text)?.[1];
    if (name === undefined) return [];
    const rest = label ? line.text.slice(label[0].length).trimEnd() : "";
    const value = label?.[0].includes("|") ? rest.slice(0, -1).trimEnd() : rest;
    const below = value === "" ? linesBelow(line, lines.slice(index + 1, index + 1 + MAX_BELOW)) : [];
    return [{ name: normalizeWord(name), value, start: line.start + (label?.[0].length ?? 0), line, below }];
  });
}

function linesBelow(label: Line, following: Line[]): Line[] {
  const isHeading = parseHeading(label) !== undefined;
  const isItem = /^\s*[-*+]\s/.test(label.text);
  const end = following.findIndex((line) => {
    if (line.text.trim() === "") return false;
    if (isHeading) return parseHeading(line) !== undefined;
    if (indentOf(line.text) > indentOf(label.text)) return false;
    return isItem || !/^\s*(?:[-*+]\s|\d+[.)]\s|`)/.test(line.text);
  });
  return end < 0 ? following : following.slice(0, end);
}

/** A field's value, or else the entries below it without their bullets. */
export function valuesOf({ value, below }: Field): string[] {
  if (value !== "") return [value];
  return below
    .map(({ text }) => text.replace(/^\s*(?:(?:[-*+]|\d+[.)])\s+(?:\[[ xX]\]\s+)?)?/, "").trim())
    .filter(Boolean);
}

export function verifyCommands(fields: Field[]): string[] {
  const commands = fields
    .filter(({ name }) => VERIFY.test(name))
    .flatMap((field) => [...valuesOf(field).flatMap(commandsIn), ...scriptsIn(field.below)]);
  return [...new Set(commands)];
}

function scriptsIn(lines: Line[]): string[] {
  const scripts: string[] = [];
  let block: { language: string; lines: string[] } | undefined;
  for (const { kind, raw } of lines) {
    if (kind === "code") block?.lines.push(raw);
    if (kind !== "fence") continue;
    if (block) scripts.push(...scriptIn(block.language, block.lines));
    block = block ? undefined : { language: raw.replace(/^[^`~]*[`~]+/, "").trim(), lines: [] };
  }
  return scripts;
}
