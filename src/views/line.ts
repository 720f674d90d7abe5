import { stripVTControlCharacters } from "node:util";
import stringWidth from "string-width";
import { excerpt } from "../run/checks/excerpt.js";

const LINE_LENGTH = 240;

export type Tone = "heading" | "good" | "bad" | "warning" | "quiet";

/** A line of a view. Its text may hold anything: `plainText` makes it harmless on its way out. */
export type Line = {
  text: string;
  tone?: Tone | undefined;
  /** It says only that something has begun, so a terminal may write the next line over it. */
  isPassing?: boolean;
};

export const BLANK: Line = { text: "" };

export function line(text: string, tone?: Tone): Line {
  return { text, tone };
}

export function passing(text: string): Line {
  return { text, tone: "quiet", isPassing: true };
}

/** A text of many lines, each behind the same margin, so that none can pass for a line of ours. */
export function block(text: string | null | undefined, margin: string, tone?: Tone): Line[] {
  const plain = harmless(text ?? "")
    .replace(/^\n+/, "")
    .trimEnd();
  return plain === "" ? [] : plain.split("\n").map((row) => line(`${margin}${row}`.trimEnd(), tone));
}

/** The lines of an output that say most about its failure, with long lines cut short. */
export function excerptOf(text: string, most: number, where?: string): string {
  return excerpt(harmless(text), most, where)
    .split("\n")
    .map((row) => (row.length > LINE_LENGTH ? `${row.slice(0, LINE_LENGTH)}…` : row))
    .join("\n");
}

// biome-ignore lint/suspicious/noControlCharactersInRegex: these are what it removes
const STRING_SEQUENCE = /\x1b[\]P_^][^\x07\x1b\n]*(\x07|\x1b\\)/g;
const CONTROL = /[^\P{Cc}\n\t]|[\u202a-\u202e\u2066-\u2069]/gu;

/** Without escape codes, control characters, or marks that reverse the text. Line ends and tabs stay. */
export function harmless(text: string): string {
  return stripVTControlCharacters(text.replace(STRING_SEQUENCE, ""))
    .replace(/\r+\n?|[\u2028\u2029]/g, "\n")
    .replace(CONTROL, "");
}

export function plainText({ text }: Line): string {
  return harmless(text).replaceAll("\n", " ");
}

/** JSON escapes only the control characters below 32. */
export function harmlessJson(value: unknown, indent?: number): string {
  const escaped = (character: string) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return JSON.stringify(value, null, indent).replace(CONTROL, escaped);
}

/** Lines the cells up in columns, by their width on a terminal, where a Chinese character takes two places. */
export function table(rows: string[][]): string[] {
  const cells = rows.map((row) => row.map((text) => plainText({ text })));
  const widths: number[] = [];
  for (const row of cells) {
    for (const [column, cell] of row.entries()) widths[column] = Math.max(widths[column] ?? 0, stringWidth(cell));
  }
  return cells.map((row) =>
    row
      .map((cell, column) => cell + " ".repeat((widths[column] ?? 0) - stringWidth(cell)))
      .join("  ")
      .trimEnd(),
  );
}

/** In the user's time zone, to the minute or the second. */
export function clockTime(ms: number, seconds = false): string {
  return new Date(ms).toLocaleString("sv-SE", { dateStyle: "short", timeStyle: seconds ? "medium" : "short" });
}

/** For a command that the user may paste into a shell. */
export function shellWord(word: string): string {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

export function allowCommand(name: string, rules: string[]): string {
  return `sandbox allow ${rules.map(shellWord).join(" ")} --name ${name}`;
}

export function shortHash(hash: string): string {
  return hash.slice(0, 7);
}
