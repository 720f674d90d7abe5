import type { NewTask } from "../../task.js";
import type { TaskStatus } from "../../task-status.js";
import { freshTitles, numbering } from "../ids.js";
import { indented, inertBlock } from "../markdown/inert.js";
import { endOf, type Line } from "../markdown/lines.js";
import { type Edit, insertion } from "../text.js";
import type { Item } from "./outline.js";
import { explicitId, inertTitle, isForHuman } from "./tags.js";

const FINISHED_SECTION = /^\W*(?:done|completed?|finished|archived?)\b/i;

/** The box for each status, as the file already writes it. */
export function detectMarks(items: Item[]): Record<TaskStatus, string> {
  const used = (pattern: RegExp) => items.find(({ mark }) => pattern.test(mark))?.mark;
  return {
    open: "[ ]",
    done: used(/^\[[xX]\]$/) ?? used(/^\[(?:done|[✓✔✅])\]$/iu) ?? "[x]",
    blocked: used(/^\[(?:!|blocked)\]$/i) ?? "[BLOCKED]",
  };
}

export function markEdit({ line, lead, mark }: Item, text: string): Edit {
  const start = line.start + lead.length;
  return { start, end: start + mark.length, text };
}

export function noteEdit(item: Item, note: string): Edit {
  const firstChild = item.children[0]?.line.number ?? Number.POSITIVE_INFINITY;
  const last = item.notes.findLast((line) => line.number < firstChild && hasContent(line)) ?? item.line;
  return insertion(endOfContent(last), `\n${below(item.form, item.lead, note)}`);
}

/** New tasks follow the last item that is neither filed as finished nor kept for a human. */
export function tasksEdit(items: Item[], lines: Line[], tasks: NewTask[]): Edit {
  const roots = items.filter(({ parent }) => !parent);
  const fits = ({ sections }: Item) => !sections.some(({ title }) => FINISHED_SECTION.test(title) || isForHuman(title));
  const model = roots.findLast(fits);
  const form = (model ?? roots[0])?.form ?? "item";
  const ids = items.flatMap(({ title }) => explicitId(title) ?? []);
  const nextId = ids.length * 2 > roots.length ? numbering(ids) : undefined;
  const fresh = freshTitles(items.map(({ title }) => title));
  const entries = tasks.map(({ title, body }, index) => {
    const lead = (model?.lead ?? (form === "bare" ? "" : "- "))
      .replace("**", "")
      .replace(/\d+/, (number) => String(Number(number) + index + 1));
    const text = nextId ? `${nextId()} ${inertTitle(title)}` : inertTitle(fresh(title));
    return `\n${lead}[ ] ${text}${body.trim() === "" ? "" : `\n${below(form, lead, body)}`}`;
  });
  if (model) return insertion(endOfContent(lastLineOf(model)), entries.join(""));
  const last = lines.at(-1);
  return insertion(last ? endOf(last) : 0, `\n\n# Added tasks\n${entries.join("")}`);
}

function below(form: Item["form"], lead: string, text: string): string {
  return indented(
    inertBlock(text),
    form === "heading" ? "" : lead.replace(/\S/g, " ").padEnd(2) + (form === "bare" ? "  " : ""),
  );
}

function lastLineOf(item: Item): Line {
  const child = item.children.at(-1);
  const nested = child ? lastLineOf(child) : item.line;
  const own = item.notes.findLast(hasContent) ?? item.line;
  return own.number > nested.number ? own : nested;
}

function hasContent({ kind, text }: Line): boolean {
  return kind !== "text" || text.trim() !== "";
}

/** The end of the line, or the start of a comment that runs on past it. */
function endOfContent(line: Line): number {
  const opening = line.raw.lastIndexOf("<!--");
  const runsOn = line.kind === "text" && opening > line.raw.lastIndexOf("-->") && line.text[opening] === " ";
  return runsOn ? line.start + opening : endOf(line);
}
