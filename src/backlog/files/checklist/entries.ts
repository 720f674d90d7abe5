import { referenceKey } from "../dependencies.js";
import { type Line, parseHeading } from "../markdown/lines.js";
import { normalizeWord } from "../status-words.js";
import { boxesIn } from "./box.js";
import { withDashesRead } from "./dash.js";
import type { Entry } from "./entry.js";
import { rowEntries } from "./rows.js";
import { explicitId, splitLabel, withoutId } from "./tags.js";
import { wordedEntries } from "./worded.js";

const SERIES = /^[^\p{L}\d]*((?:task|step|story|phase|stage|milestone) (?=\d)|[a-z]+-(?=\d)|t(?=\d))/iu;

export type Entries = {
  /** The file's way of writing a task, which new tasks follow. */
  main: Entry[];
  /** The lines that are tasks: the main ones, and numbered headings with a Status line that hold none of those. */
  tasks: Entry[];
  /** All else that has a status. */
  others: Entry[];
  warnings: string[];
};

/**
 * Boxes are a file's tasks if it has any. Otherwise they are its headings, table rows or list items with a status,
 * whichever it has most of, since the others tend to sum them up.
 */
export function findEntries(lines: Line[], file: string): Entries {
  const { boxes, warnings } = withDashesRead(boxesIn(lines), lines, file);
  const taken = new Set(boxes.map(({ line }) => line));
  const worded = wordedEntries(lines).filter(({ line }) => !taken.has(line));
  const headings = worded.filter(({ form }) => form === "heading");
  const items = worded.filter(({ form }) => form === "item");
  const rows = rowEntries(lines);

  const groups = entriesByHeading(lines, headings);
  const leaves = headings.filter(({ line }) => !groups.has(line));
  const withField = leaves.filter(({ stated }) => stated?.[0]?.place === "field");
  const itemsBelow = entriesByHeading(lines, items);
  const details = new Set(withField.flatMap(({ line }) => itemsBelow.get(line) ?? []));
  const most = [leaves, rows, items.filter((item) => !details.has(item))]
    .map((entries) => entries.filter(({ status }) => status))
    .reduce((best, entries) => (entries.length > best.length ? entries : best));
  const main = boxes.length > 0 ? boxes : most;

  const holders = entriesByHeading(lines, main);
  const names = new Set(main.flatMap(namesOf));
  const series = new Set([...holders.keys()].flatMap((line) => seriesOf(line) ?? []));
  // Beside boxes, "ADR-1" or "RISK-2" has a status too, so only a series that has tasks already can have more.
  const isInSeries = ({ line }: Entry) => main !== boxes || series.has(seriesOf(line) ?? "");
  const standsAlone = (heading: Entry) =>
    heading.status &&
    idOf(heading) &&
    isInSeries(heading) &&
    !holders.has(heading.line) &&
    !isNamedIn(names, heading, main === boxes);
  const tasks = main.some(({ form }) => form === "heading") ? main : [...main, ...withField.filter(standsAlone)];
  const chosen = new Set(tasks);
  return { main, tasks, others: [...worded, ...rows].filter((entry) => !chosen.has(entry)), warnings };
}

/** What "## Step 1" and "## Step 2" have in common: their level and their label. */
export function seriesOf({ text }: Line): string | undefined {
  const name = SERIES.exec(text)?.[1];
  return name && `${text.trimStart().split(/\s/, 1)[0]} ${name.toLowerCase()}`;
}

export function idOf({ id, title }: Pick<Entry, "id" | "title">): string | undefined {
  return id ?? explicitId(title);
}

/** The id and the title by which a summary would refer to a task or a section. */
export function namesOf(entry: Pick<Entry, "id" | "title">): string[] {
  const label = splitLabel(entry.title);
  const id = idOf(entry) ?? label?.id;
  const title = normalizeWord(label?.title ?? withoutId(entry.title, id ?? ""));
  return id === undefined ? [title] : [title, `#${referenceKey(id)}`];
}

/** Where steps and the tasks within them each count from 1, `byTitleOnly` keeps a plain number from matching. */
export function isNamedIn(names: Set<string>, entry: Entry, byTitleOnly: boolean): boolean {
  return namesOf(entry).some((name) => names.has(name) && !(byTitleOnly && /^#[\d.]+$/.test(name)));
}

/** The entries below each heading, at any depth. A heading with none is left out. */
export function entriesByHeading(lines: Line[], entries: Entry[]): Map<Line, Entry[]> {
  const byLine = new Map(entries.map((entry) => [entry.line, entry]));
  const below = new Map<Line, Entry[]>();
  let open: { line: Line; level: number }[] = [];
  for (const line of lines) {
    const level = parseHeading(line)?.level;
    if (level) open = open.filter((above) => above.level < level);
    const entry = byLine.get(line);
    if (entry) {
      for (const above of open) {
        if (!below.has(above.line)) below.set(above.line, []);
        below.get(above.line)?.push(entry);
      }
    }
    if (level) open.push({ line, level });
  }
  return below;
}
