import type { NewTask } from "../../task.js";
import { numbering } from "../ids.js";
import type { Line } from "../markdown/lines.js";
import { parseStated, STATUS, TRANSLATED_STATUS } from "../markdown/stated.js";
import { cellText, inertCell, type Table, tablesIn } from "../markdown/table.js";
import { statusOf } from "../status.js";
import { normalizeWord } from "../status-words.js";
import { type Edit, insertion } from "../text.js";
import type { Columns, Entry, Row } from "./entry.js";
import { explicitId, splitLabel } from "./tags.js";

const TITLES = [
  /(?:title|name)$/,
  /^(?:task|story|feature|item|issue|ticket|step|work)s?$/,
  /(?:summary|description)$/,
];
const ID = /^(?:(?:task|story|ticket|issue|feature|item|bug)?id|key|ref)$/;
const NO_TITLE = /^(?:priority|prio|owner|assignee|effort|size|estimate|type|dep\w*|blockedby|model|verify\w*|)$/;
const NO_WORK = /^(?:risk|decision|question|assumption|metric|date|version|meaning|count|symbol|field)s?$/;

/** The rows of all tables that have a column for a status and one for a title. */
export function rowEntries(lines: Line[]): Entry[] {
  return tablesIn(lines).flatMap((table) => {
    const columns = columnsOf(table);
    const rows = columns ? table.rows.flatMap(({ line, cells }) => parseRow(line, { table, columns, cells })) : [];
    return rows.some(({ status }) => status) ? rows : [];
  });
}

function columnsOf({ names: written, rows }: Table): Columns | undefined {
  const names = written.map(normalizeWord);
  const status = [STATUS, TRANSLATED_STATUS, /^(?:done|completed?)$/]
    .map((pattern) => names.findIndex((name) => pattern.test(name)))
    .find((index) => index >= 0);
  if (status === undefined) return undefined;
  const counter = written.findIndex((name) => /^\W*(?:#|no\.?|nr\.?|number)\W*$/i.test(name));
  const holdsIds = (index: number) =>
    rows.every(({ cells }) => {
      const text = bare(cells[index]?.text ?? "");
      return /^\d+$/.test(text) || explicitId(text) === text;
    });
  const isId = (name: string, index: number) =>
    index < 2 && index !== counter && !NO_TITLE.test(name) && holdsIds(index);
  const id =
    [names.findIndex((name) => ID.test(name)), names.findIndex(isId), counter].find((index) => index >= 0) ?? -1;
  const free = names.flatMap((name, index) => ([status, id, counter].includes(index) ? [] : { name, index }));
  // With the status first and no id, a table is more likely a legend than a list of work.
  const titles = status === 0 && id < 0 ? TITLES.slice(0, 2) : [...TITLES, /^/];
  const title = titles.flatMap((pattern) => free.filter(({ name }) => pattern.test(name) && !NO_TITLE.test(name)))[0];
  if (!title || NO_WORK.test(title.name) || NO_WORK.test(free[0]?.name ?? "")) return undefined;
  const notes = free.findLast(({ name }) => /^(?:notes?|comments?|remarks?|details|description)$/.test(name)) ?? title;
  return { status, title: title.index, id, counter, notes: notes.index };
}

/** A cell's text without the emphasis or the link around it. */
function bare(text: string): string {
  return text
    .replace(/^[*_`~]+|[*_`~]+$/g, "")
    .replace(/^\[([^\]]*)\]\([^)]*\)$/, "$1")
    .replace(/^#/, "");
}

function parseRow(line: Line, row: Row): Entry[] {
  const { table, columns, cells } = row;
  const title = cellText(cells[columns.title]?.text ?? "").split("\n", 1)[0] ?? "";
  const cell = cells[columns.status];
  const isSubheading = !cell?.text && /^\*\*.*\*\*$/.test(cells.find(({ text }) => text)?.text ?? "");
  if (title === "" || isSubheading) return [];
  // With a cell too many or too few, any cell may stand in the status column.
  const isWhole = cells.length > columns.status && (cell?.text !== "" || cells.length === table.names.length);
  const stated = cell && isWhole ? parseStated(cell.text, cell.start, line.number) : undefined;
  const label = columns.id < 0 ? splitLabel(title) : undefined;
  const id = label?.id ?? bare(cells[columns.id]?.text ?? "");
  const fields = cells.flatMap(({ text, start }, index) => {
    const name = normalizeWord(table.names[index] ?? "");
    return index === columns.title ? [] : { name, value: cellText(text), start, line, below: [] };
  });
  return [
    {
      ...{ line, lead: "", mark: "", title: label?.title ?? title, form: "row", indent: 0, row, fields },
      status: stated?.meaning && statusOf(stated.meaning),
      id: /^[\p{L}\p{N}][\p{L}\p{N}._/-]{0,63}$/u.test(id) ? id : undefined,
      stated: stated ? [{ ...stated, place: "cell", before: "", after: "" }] : [],
    },
  ];
}

/** A row as lines of "Column: value", for the prompt. */
export function describeRow({ table, columns, cells }: Row): string {
  return cells
    .flatMap(({ text }, index) =>
      text && index !== columns.status ? `${table.names[index] ?? ""}: ${cellText(text)}` : [],
    )
    .join("\n");
}

export function rowNoteEdit({ columns, cells }: Row, note: string): Edit {
  const { start, text } = cells[columns.notes] ?? cells[columns.title] ?? { start: 0, text: "" };
  return insertion(start + text.length, (text === "" ? "" : "<br>") + inertCell(note));
}

/** Returns a function that writes the next row of this table. A body goes into the notes, or else below the title. */
export function rowWriter({ table, columns }: Row, status: string): (id: string | undefined, task: NewTask) => string {
  const nextCount = numbering(table.rows.map(({ cells }) => cells[columns.counter]?.text ?? ""));
  return (id, { title, body }) => {
    const cells = table.names.map((_, index) => {
      if (index === columns.status) return status;
      if (index === columns.id) return id ?? "";
      if (index === columns.counter) return nextCount?.() ?? "";
      const parts = [index === columns.title ? title : "", index === columns.notes ? body : ""];
      return inertCell(parts.join("\n"));
    });
    return `| ${cells.join(" | ")} |`;
  };
}
