import type { Row } from "./part.js";

export function isMet({ figure, atMost = Infinity, atLeast = -Infinity }: Row): boolean {
  return figure <= atMost && figure >= atLeast;
}

/** In Markdown, with its columns lined up for a terminal. */
export function table(rows: Row[]): string {
  const head = ["What", "Figure", "Target", "Result", "From"];
  const body = rows.map(cells);
  const widths = head.map((title, column) => Math.max(title.length, ...body.map((row) => row[column]?.length ?? 0)));
  return [head, widths.map((width) => "-".repeat(width)), ...body]
    .map((row) => `| ${row.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join(" | ")} |`)
    .join("\n");
}

function cells(row: Row): string[] {
  const { what, figure, unit, atMost, atLeast, detail = "" } = row;
  const bounds = [atLeast === undefined ? [] : `≥ ${atLeast}`, atMost === undefined ? [] : `≤ ${atMost}`].flat();
  const target = atLeast === atMost && atMost !== undefined ? `= ${atMost}` : bounds.join(", ");
  const digits = Number.isInteger(figure) || figure >= 100 ? 0 : figure >= 10 ? 1 : 2;
  return [what, `${figure.toFixed(digits)} ${unit}`.trim(), target, target && (isMet(row) ? "pass" : "fail"), detail];
}
