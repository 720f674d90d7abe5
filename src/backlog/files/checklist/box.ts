import type { TaskStatus } from "../../task-status.js";
import { indentOf, type Line, widthOf } from "../markdown/lines.js";
import { parseStatusText, statusOf } from "../status.js";
import { meaningOfWord } from "../status-words.js";
import type { Entry } from "./entry.js";

const BOX =
  /^([\s>]*)((?:[-*+•]|\d{1,9}[.)])\s*(?:\*\*)?|#{1,6}\s+)?(\[([^[\]]{0,200})\])(?!\([^\s)]*\)|\[[^\]]*\]$|:\s*http)/;
const BLOCKED_TAG = /^\s*(?:\[BLOCKED\b[^\]]{0,200}\]|\*\*\[BLOCKED\]\*\*)(?!\()/;
const WORD =
  /^(?:done|completed?|todo|pending|wip|in.progress|blocked|deferred|skip|skipped|cancell?ed|dropped|n\/a)(?:$|\s*[:(—–-]|\s+(?:by|on)\s)/i;
const MARKS: [RegExp, TaskStatus][] = [
  [/^[xX×хХ✓✔✅☑√-]$/u, "done"],
  [/^[~/>._⏳🔄🚧]?$/u, "open"],
  [/^[!?⛔🚫]$/u, "blocked"],
];

/** Boxes without a bullet count only in a file that has no others. */
export function boxesIn(lines: Line[]): Entry[] {
  const all = lines.flatMap((line, index) => {
    const box = parseBox(line);
    if (box?.title !== "") return box ?? [];
    const next = lines[index + 1];
    const wraps = next && indentOf(next.text) > box.indent && /^\s+[^\s*+[-]/.test(next.text);
    return wraps ? { ...box, title: next.text.trim() } : [];
  });
  const listed = all.filter(({ form }) => form !== "bare");
  return withoutLegends(listed.length > 0 ? listed : all, lines);
}

export function parseBox(line: Line): Entry | undefined {
  const match = BOX.exec(line.text);
  if (!match) return undefined;
  const [whole, margin = "", bullet = "", box = "", content = ""] = match;
  const inside = content.replaceAll("\ufe0f", "").trim();
  const status = statusOfMark(inside);
  // A date, a tag or a footnote in brackets is not a box. A single unknown character may be one, so it is reported.
  if (!status && (bullet === "" || bullet.startsWith("#") || !/^\D$/u.test(inside))) return undefined;
  const tag = status === "open" ? (BLOCKED_TAG.exec(line.text.slice(whole.length))?.[0] ?? "") : "";
  const star = /^\\?\*(?=\s)/.exec(line.text.slice(whole.length))?.[0] ?? "";
  const title = line.text.slice(whole.length + tag.length + star.length).trim();
  return {
    line,
    lead: line.raw.slice(0, margin.length + bullet.length),
    mark: box + tag,
    status: tag ? "blocked" : status,
    title: bullet.endsWith("**") ? title.replace("**", "").trim() : title,
    form: boxForm(bullet),
    indent: widthOf(margin),
    optional: star !== "",
  };
}

function boxForm(bullet: string): Entry["form"] {
  if (bullet === "") return "bare";
  return bullet.startsWith("#") ? "heading" : "item";
}

function statusOfMark(inside: string): TaskStatus | undefined {
  const meaning = WORD.test(inside) ? parseStatusText(inside) : undefined;
  return meaning ? statusOf(meaning) : MARKS.find(([marks]) => marks.test(inside))?.[1];
}

const LEGEND_LABEL =
  /^[\W_]*(?:(?:task |status |checkbox )*(?:legend|key|markers|symbols|indicators)|statuses)[\W_]*$/i;

/** Drops the boxes that only explain the marks, as in "- [ ] Not started" above "- [x] Done". */
export function withoutLegends(boxes: Entry[], lines: Line[]): Entry[] {
  const runs: Entry[][] = [];
  for (const box of boxes) {
    const run = runs.at(-1);
    if (run?.at(-1)?.line.number === box.line.number - 1) run.push(box);
    else runs.push([box]);
  }
  return runs.flatMap((run) => (isLegend(run, lines) ? [] : run));
}

function isLegend(run: Entry[], lines: Line[]): boolean {
  if (run.length < 2 || new Set(run.map(({ mark }) => mark)).size < run.length) return false;
  const namesItsMark = ({ title, status }: Entry) =>
    title.startsWith("=") || statusOf(meaningOfWord(title) ?? "open") === status;
  const namesAStatus = ({ title }: Entry) => title.startsWith("=") || meaningOfWord(title) !== undefined;
  if (run.every(namesAStatus) && run.filter(namesItsMark).length * 2 > run.length) return true;
  const first = (run[0]?.line.number ?? 1) - 1;
  const label = lines.slice(Math.max(0, first - 2), first).findLast(({ text }) => text.trim() !== "");
  const explains = ({ title }: Entry) =>
    parseStatusText(title.replace(/^\W*(?:task |item )?(?:is )?/i, "")) !== undefined;
  return LEGEND_LABEL.test(label?.text.slice(0, 80) ?? "") && run.some(explains);
}
