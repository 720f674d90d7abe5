import { groupBy } from "../../../base/collections.js";
import { indentOf, type Line } from "../markdown/lines.js";
import { withoutColour } from "../text.js";
import { parseBox, withoutLegends } from "./box.js";
import { type Entries, entriesByHeading, findEntries, isNamedIn, namesOf, seriesOf } from "./entries.js";
import type { Entry } from "./entry.js";
import type { Outline, Section } from "./outline.js";
import { canBeTitle } from "./worded.js";

const WORK_SECTION =
  /^[^\p{L}]*(?:to[ -]?dos?|backlog|pending|not started|in progress|up next|next steps|(?:remaining|open|pending|outstanding)(?: (?:work|tasks|items))?)[^\p{L}]*$/iu;
const BULLET = /^\s*(?:[-*+•]|\d{1,9}[.)])\s+(?![*_(]*(?:none|nothing|n\/a)\b)(?=.*\p{L})/iu;
const SAYS_DONE = /[✅✓✔]|~~|\b(?:done|completed?)\b/iu;

/** The numbers of the lines that seem to hold unfinished work, and are neither a task nor a task's text. */
export function unreadLines(lines: Line[], entries: Entries, outline: Outline): number[] {
  const holders = entriesByHeading(lines, entries.tasks);
  const withStatus = new Set(entries.others.map(({ line }) => line));
  const empty = outline.sections.filter(({ line }) => line && !holders.has(line) && !withStatus.has(line));
  return [
    ...unreadStatuses(entries, outline, holders),
    ...hiddenByColour(lines, entries.tasks),
    ...strayBoxes(lines, entries.tasks, outline),
    ...gapsInSeries(empty, outline, holders),
    ...betweenTasks(empty, outline),
    ...bareBullets(empty, entries, outline).filter((line) => !withStatus.has(line)),
  ].map(({ number }) => number);
}

/** A heading above tasks, or a row that sums up a task, holds no further work while one of those tasks is unfinished. */
function unreadStatuses({ others, tasks }: Entries, { sections }: Outline, holders: Map<Line, Entry[]>): Line[] {
  const outside = new Set(sections.flatMap(({ line, prose }) => [line, ...prose]));
  const isUnfinished = ({ status }: Entry) => status !== "done";
  const busy = sections.filter(({ line }) => line && holders.get(line)?.some(isUnfinished));
  const names = new Set([...tasks, ...busy].flatMap(namesOf));
  const busyLines = new Set(busy.map(({ line }) => line));
  const isCovered = (entry: Entry) =>
    busyLines.has(entry.line) || isNamedIn(names, entry, entry.form === "heading" || entry.status === undefined);
  return others
    .filter((entry) => isUnfinished(entry) && outside.has(entry.line) && !isCovered(entry))
    .map(({ line }) => line);
}

/** A file that was saved from a terminal may have colour codes in front of a heading or a table. */
function hiddenByColour(lines: Line[], tasks: Entry[]): Line[] {
  if (!lines.some(({ text }) => text.includes("\x1b"))) return [];
  const read = new Set(tasks.map(({ line }) => line.number));
  const plain = lines.map((line) => ({ ...line, text: withoutColour(line.text) }));
  return findEntries(plain, "").tasks.flatMap(({ line }) => (read.has(line.number) ? [] : line));
}

/** Boxes with no bullet among those that have one, and nested boxes with a mark that we do not know. */
function strayBoxes(lines: Line[], tasks: Entry[], { items }: Outline): Line[] {
  const read = new Set(items.map(({ line }) => line));
  const bare = lines.flatMap((line) => parseBox(line) ?? []).filter(({ form, title }) => form === "bare" && title);
  return [...withoutLegends(bare, lines), ...tasks]
    .filter(({ line, status }) => status !== "done" && !read.has(line))
    .map(({ line }) => line);
}

/** "Step 3" with no status and no task, where "Step 2" is a task or holds some. */
function gapsInSeries(empty: Section[], { items, sections }: Outline, holders: Map<Line, Entry[]>): Line[] {
  const headings = [...items.filter(({ form }) => form === "heading").map(({ line }) => line), ...holders.keys()];
  const series = new Set(headings.flatMap((line) => seriesOf(line) || []));
  const names = new Set([...items, ...sections.filter(({ line }) => line && holders.has(line))].flatMap(namesOf));
  return empty
    .filter((section) => !SAYS_DONE.test(section.title) && !names.has(namesOf(section)[0] ?? ""))
    .flatMap(({ line }) => (line && series.has(seriesOf(line) ?? "") ? line : []));
}

/** A heading with no status between two of its level that are tasks. */
function betweenTasks(empty: Section[], { items }: Outline): Line[] {
  const headings = items.filter(({ form }) => form === "heading");
  const spans = [...groupBy(headings, ({ sections }) => String(sections.at(-1)?.line?.number)).values()].map((all) => ({
    level: all[0]?.lead.trim().length,
    first: all[0]?.line.number ?? 0,
    last: all.at(-1)?.line.number ?? 0,
  }));
  const isBetween = ({ number }: Line, level: number) =>
    spans.some((span) => span.level === level && span.first < number && number < span.last);
  return empty.flatMap(({ line, level, title }) =>
    line && isBetween(line, level) && canBeTitle(title) && !SAYS_DONE.test(title) ? line : [],
  );
}

/** List items with no status: under a heading such as "To do", or in a list whose other items have one. */
function bareBullets(empty: Section[], { main }: Entries, { items }: Outline): Line[] {
  const listed = main[0]?.stated ? items.filter(({ form }) => form === "item") : [];
  const sections = [
    ...empty.filter(({ title }) => WORK_SECTION.test(title)),
    ...listed.map((item) => item.sections.at(-1)),
  ];
  return [...new Set(sections)]
    .flatMap((section) => section?.prose ?? [])
    .filter(({ text }) => BULLET.test(text) && indentOf(text) < 2 && !SAYS_DONE.test(text));
}
