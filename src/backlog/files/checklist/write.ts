import { groupBy } from "../../../base/collections.js";
import type { TaskStatus } from "../../task-status.js";
import { indented, inertBlock } from "../markdown/inert.js";
import { endOf, type Line } from "../markdown/lines.js";
import { statedEdit } from "../markdown/stated.js";
import { detectStatusWords, type Vocabulary } from "../status-words.js";
import { type Edit, insertion } from "../text.js";
import type { Placed } from "./inline.js";
import type { Item } from "./outline.js";
import { rowNoteEdit } from "./rows.js";

/** How the file already writes each status: as a box, and in each place that has it in words. */
export type Style = { marks: Vocabulary; wordsAt(stated: Placed): Vocabulary };

export function detectStyle(items: Item[]): Style {
  const used = (pattern: RegExp) => items.find(({ mark }) => pattern.test(mark))?.mark;
  const places = groupBy(
    items.flatMap(({ stated = [] }) => stated),
    ({ place }) => place,
  );
  const words = new Map([...places].map(([place, all]) => [place, detectStatusWords(all.map(({ value }) => value))]));
  return {
    marks: {
      open: "[ ]",
      done: used(/^\[[xX]\]$/) ?? used(/^\[(?:done|[✓✔✅])\]$/iu) ?? "[x]",
      blocked: used(/^\[(?:!|blocked)\]$/i) ?? "[BLOCKED]",
    },
    wordsAt: ({ place }) => words.get(place) ?? detectStatusWords([]),
  };
}

export function howToMark(file: string, items: Item[], style: Style): string {
  const ways = items.map(({ stated: [first] = [] }) =>
    first ? `status to "${style.wordsAt(first).done}"` : `box to ${style.marks.done}`,
  );
  return `In ${file}, change this task's ${[...new Set(ways)].join(" or its ")} and leave its wording as it is.`;
}

export function statusEdits({ line, lead, mark, stated }: Item, status: TaskStatus, style: Style): Edit[] {
  if (stated) return stated.map((one) => statedEdit(one, status, style.wordsAt(one)[status]));
  const start = line.start + lead.length;
  return [{ start, end: start + mark.length, text: style.marks[status] }];
}

export function noteEdit(item: Item, note: string): Edit {
  if (item.row) return rowNoteEdit(item.row, note);
  const firstChild = item.children[0]?.line.number ?? Number.POSITIVE_INFINITY;
  const last = item.notes.findLast((line) => line.number < firstChild && hasContent(line)) ?? item.line;
  return insertion(endOfContent(last), textBelow(item, note));
}

/** Someone's text on lines of its own, laid out to belong to a task of this form. */
export function textBelow({ form, lead, stated }: Pick<Item, "form" | "lead" | "stated">, text: string): string {
  if (text.trim() === "") return "";
  if (form === "heading") return `${stated ? "\n" : ""}\n${inertBlock(text)}`;
  return `\n${indented(inertBlock(text), lead.replace(/\S/g, " ").padEnd(2) + (form === "bare" ? "  " : ""))}`;
}

export function hasContent({ kind, text }: Line): boolean {
  return kind !== "text" || text.trim() !== "";
}

/** The end of the line, or the start of a comment that runs on past it. */
export function endOfContent(line: Line): number {
  const opening = line.raw.lastIndexOf("<!--");
  const runsOn = line.kind === "text" && opening > line.raw.lastIndexOf("-->") && line.text[opening] === " ";
  return runsOn ? line.start + opening : endOf(line);
}
