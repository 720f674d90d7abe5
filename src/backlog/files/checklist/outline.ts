import { backlogError, MAX_NESTING, quoted } from "../backlog.js";
import { indentOf, type Line, parseHeading, type Scan } from "../markdown/lines.js";
import { withoutColour } from "../text.js";
import { parseBox } from "./box.js";
import type { Entry } from "./entry.js";

/** What stands above the first heading is a section with no `line`. */
export type Section = { title: string; level: number; line?: Line; prose: Line[] };

export type Item = Entry & {
  /** The headings above the item, outermost first. */
  sections: Section[];
  parent: Item | undefined;
  children: Item[];
  /** What stands below the box and belongs to no nested box. */
  notes: Line[];
};

export type Outline = { items: Item[]; sections: Section[] };

/** Sorts every line under the item or the heading that it belongs to. */
export function parseOutline(scan: Scan, tasks: Entry[], file: string): Outline {
  refuseHiddenBoxes(scan, file);
  refuseColouredBoxes(scan, file);
  const boxes = new Map(tasks.map((box) => [box.line, box]));
  const top: Section = { title: "", level: 0, prose: [] };
  const outline: Outline = { items: [], sections: [top] };
  let sections = [top];
  const open: Item[] = [];
  let afterBlank = false;
  let inFence = false;
  for (const line of scan.lines) {
    if (line.kind === "front") continue;
    const box = boxes.get(line);
    const heading = parseHeading(line);
    const isBlank = line.kind === "text" && line.text.trim() === "";
    if (!isBlank && line.kind !== "code" && !(line.kind === "fence" && inFence)) {
      for (let item = open.at(-1); item && !containsLine(item, line, box, afterBlank); item = open.at(-1)) open.pop();
    }
    inFence = line.kind === "code" || (line.kind === "fence" && !inFence);
    afterBlank = isBlank;
    const parent = open.at(-1);
    if (box && !box.status && !parent) throw unknownMark(box, file);
    if (heading && !parent) sections = sections.filter(({ level }) => level < heading.level);
    if (box?.status) {
      if (open.length >= MAX_NESTING) {
        throw backlogError({ file, line: line.number }, `the list is nested more than ${MAX_NESTING} deep`);
      }
      const item = { ...box, sections, parent, children: [], notes: [] };
      parent?.children.push(item);
      outline.items.push(item);
      open.push(item);
    } else if (parent) {
      parent.notes.push(line);
    } else if (heading) {
      const section = { ...heading, line, prose: [] };
      sections = [...sections, section];
      outline.sections.push(section);
    } else {
      sections.at(-1)?.prose.push(line);
    }
  }
  return outline;
}

function containsLine(item: Item, line: Line, box: Entry | undefined, afterBlank: boolean): boolean {
  const heading = parseHeading(line);
  if (item.form === "row") return false;
  if (item.form === "heading") return !heading || heading.level > item.lead.trim().length;
  if (box) return box.form !== "heading" && box.indent > item.indent + 1;
  if (indentOf(line.raw) > item.indent + (/^\s*[-*+]\s/.test(line.raw) ? 1 : 0)) return true;
  // A wrapped line need not be indented.
  return !afterBlank && !/^\s*(?:[-*+#>|_`~<=]|\d+[.)]\s|RALPH_)/.test(line.raw);
}

function refuseHiddenBoxes({ lines, unclosed }: Scan, file: string): void {
  if (!unclosed || !lines.slice(unclosed.line).some((line) => parseBox({ ...line, text: line.raw })?.status)) return;
  const problem = `this ${unclosed.what} is never closed, and hides the tasks below it`;
  throw backlogError({ file, line: unclosed.line }, problem, `Close the ${unclosed.what}.`);
}

/** A checklist that was saved from a terminal may have colour codes in front of its boxes. */
function refuseColouredBoxes({ lines }: Scan, file: string): void {
  const coloured = lines.find(
    (line) => line.text.includes("\x1b") && !parseBox(line) && parseBox({ ...line, text: withoutColour(line.text) }),
  );
  if (coloured)
    throw backlogError({ file, line: coloured.number }, "colour codes hide this task's box", "Delete them.");
}

function unknownMark({ line, mark }: Entry, file: string): Error {
  const remedy = "Use [ ] for open, [x] for done, [-] for dropped or [BLOCKED].";
  return backlogError({ file, line: line.number }, `the box ${quoted(mark)} is not understood`, remedy);
}
