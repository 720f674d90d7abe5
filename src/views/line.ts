import stringWidth from "string-width";
import { harmless } from "../base/harmless.js";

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

export function plainText({ text }: Line): string {
  return harmless(text).replaceAll("\n", " ");
}

export function headedTable(rows: string[][]): Line[] {
  return table(rows).map((text, index) => line(text, index === 0 ? "heading" : undefined));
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
