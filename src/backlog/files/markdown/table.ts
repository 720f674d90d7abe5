import { printable } from "../text.js";
import type { Line } from "./lines.js";

/** `start` is the offset in the file of the cell's text, which has no space around it. */
export type Cell = { text: string; start: number };
export type Table = { header: Line; divider: Line; names: string[]; rows: { line: Line; cells: Cell[] }[] };

export function tablesIn(lines: Line[]): Table[] {
  const tables: Table[] = [];
  let table: Table | undefined;
  lines.forEach((line, index) => {
    const header = lines[index - 1];
    if (!line.text.includes("|") || /^\s*(?:#{1,6}|[-*+])\s+[^|\s]/.test(line.text)) table = undefined;
    else if (table) table.rows.push({ line, cells: cellsOf(line) });
    else if (header?.text.includes("|") && /^[\s|:-]+$/.test(line.text) && line.text.includes("-")) {
      table = { header, divider: line, names: cellsOf(header).map(({ text }) => text), rows: [] };
      tables.push(table);
    }
  });
  return tables;
}

function cellsOf({ text, start }: Line): Cell[] {
  let offset = start;
  const cells = text.split(/(?<!\\)\|/).map((part) => {
    const margin = part.trim() === "" ? Math.min(part.length, 1) : part.length - part.trimStart().length;
    const cell = { text: part.trim(), start: offset + margin };
    offset += part.length + 1;
    return cell;
  });
  return cells.slice(cells[0]?.text === "" ? 1 : 0, cells.at(-1)?.text === "" ? -1 : undefined);
}

/** Someone's text as the content of one cell. */
export function inertCell(text: string): string {
  return printable(text)
    .replace(/<(?=!--|br)/gi, "<\\")
    .replaceAll("|", "\\|")
    .replaceAll("\n", "<br>")
    .replace(/\\$/, "\\ ");
}

export function cellText(written: string): string {
  return written.replaceAll("\\|", "|").replace(/<br ?\/?>/gi, "\n");
}
