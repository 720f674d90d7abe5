import { list } from "../../base/format.js";

const MOST_RANGES = 20;

/** One warning about some lines of a file, as in "plan.md:3, 7-9: …". There is none if there is no line. */
export function linesWarning(file: string, lines: number[], problem: string): string[] {
  const ranges: { first: number; last: number }[] = [];
  for (const line of [...new Set(lines)].sort((a, b) => a - b)) {
    const range = ranges.at(-1);
    if (range?.last === line - 1) range.last = line;
    else ranges.push({ first: line, last: line });
  }
  const shown = ranges.map(({ first, last }) => (first === last ? `${first}` : `${first}-${last}`));
  return shown.length > 0 ? [`${file}:${list(shown, MOST_RANGES)}: ${problem}`] : [];
}

export function unreadWarning(file: string, lines: number[], remedy: string): string[] {
  return linesWarning(file, lines, `this looks like work, but was not read as a task. ${remedy}`);
}
