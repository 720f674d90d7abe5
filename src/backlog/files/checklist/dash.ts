import type { TaskStatus } from "../../task-status.js";
import type { Line } from "../markdown/lines.js";
import { statusOf } from "../status.js";
import { meaningOfWord } from "../status-words.js";
import { linesWarning } from "../warnings.js";
import type { Entry } from "./entry.js";

// The box [-] means "in progress" to Kiro, and "dropped" to most other tools.

const DASH = /^\[\s*-\s*\]$/;
const EXPLAINED = /\[-\][\s`*:=—–|-]*(?:is |means |for |marks )?(?:an? )?((?:[a-z'’/]+[ -]?){1,3})/i;
const SAYS_DROPPED = /~~|\b(?:skip|skipp|dropp|cancel|won['’]?t|obsolete|superseded|descoped|not needed|n\/a)/i;

/** Gives each [-] the status that the file shows it to have. Where it shows none, the task stays dropped. */
export function withDashesRead(boxes: Entry[], lines: Line[], file: string): { boxes: Entry[]; warnings: string[] } {
  const dashes = boxes.filter(({ mark }) => DASH.test(mark));
  if (dashes.length === 0) return { boxes, warnings: [] };
  const status = statusInLegend(boxes, lines) ?? (isKiro(lines, file) ? "open" : undefined);
  if (status) return { boxes: boxes.map((box) => (DASH.test(box.mark) ? { ...box, status } : box)), warnings: [] };
  const unexplained = dashes.filter(({ title }) => !SAYS_DROPPED.test(title)).map(({ line }) => line.number);
  const problem =
    'the box [-] is read as dropped, but some tools mean "in progress" by it. Write [~] for that, or add the line "[-] means dropped".';
  return { boxes, warnings: linesWarning(file, unexplained, problem) };
}

function statusInLegend(boxes: Entry[], lines: Line[]): TaskStatus | undefined {
  const tasks = new Set(boxes.map(({ line }) => line));
  for (const line of lines) {
    const words = tasks.has(line) ? [] : (EXPLAINED.exec(line.raw)?.[1]?.split(/[ -]/) ?? []);
    const meaning = words.map((_, index) => meaningOfWord(words.slice(0, index + 1).join(""))).findLast(Boolean);
    if (meaning) return statusOf(meaning);
  }
  return undefined;
}

function isKiro(lines: Line[], file: string): boolean {
  return /(?:^|\/)\.kiro\//.test(file) || lines.some(({ text }) => /^\s*[-*] [_*]Requirements?: /.test(text));
}
