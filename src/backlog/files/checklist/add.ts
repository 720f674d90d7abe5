import type { NewTask } from "../../task.js";
import { freshTitles, numbering } from "../ids.js";
import { endOf, type Line } from "../markdown/lines.js";
import { type Edit, insertion } from "../text.js";
import { idOf } from "./entries.js";
import type { Entry } from "./entry.js";
import { inlineStatus, type Placed } from "./inline.js";
import type { Item } from "./outline.js";
import { rowWriter } from "./rows.js";
import { backticked, inertTitle, isForHuman, LABEL_WORD, splitLabel } from "./tags.js";
import { canBeTitle } from "./worded.js";
import { endOfContent, hasContent, type Style, textBelow } from "./write.js";

const FINISHED_SECTION = /^\W*(?:done|completed?|finished|archived?)\b/i;

/** Writes the task that comes `index` places after the model. The text starts with a line break. */
type Writer = (id: string | undefined, task: NewTask, index: number) => string;

/** New tasks follow the last one that is neither filed as finished nor kept for a human, and look like it. */
export function tasksEdit(items: Item[], main: Entry[], lines: Line[], tasks: NewTask[], style: Style): Edit {
  const mainLines = new Set(main.map(({ line }) => line));
  const alike = items.filter(({ line }) => mainLines.has(line));
  const roots = alike.filter(({ parent }) => !parent);
  const fits = ({ sections }: Item) => !sections.some(({ title }) => FINISHED_SECTION.test(title) || isForHuman(title));
  const last = roots.findLast(fits);
  const model = last ?? roots[0];
  const ids = alike.flatMap((item) => idOf(item) ?? []);
  const hasIds = model?.row ? model.row.columns.id >= 0 : ids.length * 2 > roots.length;
  const nextId = hasIds ? numbering([...items.flatMap((item) => idOf(item) ?? []), ...ids]) : undefined;
  const fresh = freshTitles(items.flatMap(({ id, title }) => [title, id ?? title]));
  const write = writerLike(model, last !== undefined, style);
  const text = tasks
    .map(({ title, body }, index) => write(nextId?.(), { title: nextId ? title : fresh(title), body }, index))
    .join("");
  if (last) return insertion(endOfContent(lastLineOf(last)), text);
  const header = model?.row ? `\n${model.row.table.header.raw}\n${model.row.table.divider.raw}` : "";
  const end = lines.at(-1);
  return insertion(end ? endOf(end) : 0, `\n\n# Added tasks\n${header}${text}`);
}

function writerLike(model: Item | undefined, followsModel: boolean, style: Style): Writer {
  const [stated] = model?.stated ?? [];
  const word = stated ? style.wordsAt(stated).open : "";
  if (model?.row) {
    const writeRow = rowWriter(model.row, word);
    return (id, { title, body }) =>
      `\n${writeRow(id, { title: splitLabel(title) ? backticked(title) : inertTitle(title), body })}`;
  }
  const form = model?.form ?? "item";
  const label = new RegExp(`^\\W*(?:\\[.*?\\]\\W*)?(${LABEL_WORD}) `, "i").exec(model?.line.text ?? "")?.[1] ?? "Task";
  return (id, { title, body }, index) => {
    const lead = (model && (followsModel || stated) ? model.lead : form === "bare" ? "" : "- ")
      .replace("**", "")
      .replace(/\d+/, (number) => String(Number(number) + index + 1));
    const prefix = id === undefined ? "" : /^\d+$/.test(id) ? `${label} ${id}: ` : `${id} `;
    const head = stated
      ? wordedHead(prefix + inertWordedTitle(title), word, stated, lead)
      : `[ ] ${prefix}${inertTitle(title)}`;
    return `${stated && form === "heading" ? "\n" : ""}\n${lead}${head}${textBelow({ form, lead, stated: model?.stated }, body)}`;
  };
}

function wordedHead(title: string, word: string, { place, before, after }: Placed, lead: string): string {
  const status = before + word + after;
  if (place !== "field") return place.startsWith("start") ? status + title : title + status;
  return `${title}\n${lead.includes("#") ? "" : lead.replace(/\S/g, " ")}${status.trimStart()}`;
}

/** Beside a status in words, a title must not read as a status, a field or a numbered step either. */
function inertWordedTitle(title: string): string {
  const isWords = /^\p{L}[^:：|]*$/u.test(title) && !/^priority\b/i.test(title) && canBeTitle(title);
  if (isWords && !splitLabel(title) && ![title, `: ${title}`].some((text) => inlineStatus(text, 0, 0)))
    return inertTitle(title);
  return canBeTitle(backticked(title)) ? backticked(title) : `Task ${backticked(title)}`;
}

function lastLineOf(item: Item): Line {
  if (item.row) return item.row.table.rows.at(-1)?.line ?? item.line;
  const child = item.children.at(-1);
  const nested = child ? lastLineOf(child) : item.line;
  const own = item.notes.findLast(hasContent) ?? item.line;
  return own.number > nested.number ? own : nested;
}
