import { posix } from "node:path";
import type { NewTask } from "../../task.js";
import type { TaskStatus } from "../../task-status.js";
import { freshTitles, numbering, slugify } from "../ids.js";
import { inertBlock } from "../markdown/inert.js";
import { endOf, parseHeading } from "../markdown/lines.js";
import { statedEdit } from "../markdown/stated.js";
import { statusOf } from "../status.js";
import { detectStatusWords } from "../status-words.js";
import { type Edit, editText, insertion } from "../text.js";
import { numberOf } from "./read.js";
import { meaningOfFolder, type Ticket } from "./ticket.js";

/** How this folder of tickets records a status. */
export type Style = {
  root: string;
  words: Record<TaskStatus, string>;
  /** The subfolder in use for each status. */
  folders: Map<TaskStatus, string>;
  /** Whether any ticket lies outside the status folders. */
  hasUnfiled: boolean;
};

export function detectTicketStyle(root: string, tickets: Ticket[]): Style {
  const names = [...new Set(tickets.flatMap(({ folders, statusFolder }) => folders[statusFolder] ?? []))];
  const folders = new Map<TaskStatus, string>();
  for (const name of names) {
    const meaning = meaningOfFolder(name);
    if (!meaning || meaning === "dropped" || meaning === "human" || meaning === "unclear") continue;
    if (!folders.has(meaning) || /open|to.?do|ready|done|blocked/i.test(name)) folders.set(meaning, name);
  }
  const words = detectStatusWords(tickets.flatMap(({ stated }) => stated.map(({ value }) => value)));
  return { root, words, folders, hasUnfiled: tickets.some(({ statusFolder }) => statusFolder < 0) };
}

export function changeStatus(ticket: Ticket, status: TaskStatus, style: Style): [string, Buffer] {
  const folders = foldersFor(ticket, status, style);
  const edits = ticket.stated
    .filter(({ meaning }) => statusOf(meaning) !== status)
    .map((one) => statedEdit(one, status, (ticket.text[one.start - 1] === ":" ? " " : "") + style.words[status]));
  const filed = folders.map(meaningOfFolder).findLast(Boolean) ?? "open";
  if (ticket.stated.length === 0 && statusOf(filed) !== status) edits.push(statusLine(ticket, style.words[status]));
  return [posix.join(style.root, ...folders, posix.basename(ticket.file)), editText(ticket.bytes, ticket.file, edits)];
}

function foldersFor({ folders, statusFolder, stated }: Ticket, status: TaskStatus, style: Style): string[] {
  const known = style.folders.get(status);
  if (statusFolder < 0) return known && stated.length === 0 ? [...folders, known] : folders;
  if (status === "open" && meaningOfFolder(folders[statusFolder] ?? "") === "open") return folders;
  const target = known ?? (status === "open" && style.hasUnfiled ? undefined : status);
  return folders.flatMap((name, index) => (index === statusFolder ? (target ?? []) : name));
}

function statusLine({ scan }: Ticket, word: string): Edit {
  const closing = scan.lines.findLast(({ kind }) => kind === "front");
  if (closing) return insertion(closing.start, `status: ${word}\n`);
  const first = scan.lines.find(({ raw }) => raw.trim() !== "");
  const isTitle = first && parseHeading(first)?.level === 1 && first.text === first.raw;
  return isTitle ? insertion(endOf(first), `\n\nStatus: ${word}`) : insertion(0, `Status: ${word}\n\n`);
}

export function withNote({ bytes, file, scan }: Ticket, note: string): Buffer {
  const last = scan.lines.at(-1);
  const section = `## Note\n\n${inertBlock(note)}`;
  // After a fence that is never closed, the note's own fence would close it and let the note out.
  const unclosed = scan.unclosed && scan.lines[scan.unclosed.line - 1];
  const edit = unclosed
    ? insertion(unclosed.start, `${section}\n\n`)
    : insertion(last ? endOf(last) : 0, `\n\n${section}`);
  return editText(bytes, file, [edit]);
}

/** New tickets are numbered, named and laid out like the last one. */
export function newTickets(tickets: Ticket[], added: NewTask[], style: Style): [string, Buffer][] {
  const model = tickets.at(-1);
  const numbers = tickets.flatMap(({ id, stem }) => [id?.values[0] ?? [], numberOf(stem) ?? []].flat());
  const nextNumber = numbering(numbers.filter((number) => /^[\w.-]+$/.test(number)));
  const separator = /^[\s_-]+/.exec(model?.stem.slice(numberOf(model.stem)?.length) ?? "")?.[0] ?? "-";
  const folder = style.hasUnfiled ? "" : (style.folders.get("open") ?? "");
  const fresh = freshTitles(tickets.flatMap(({ stem, id }) => [stem, id?.values[0] ?? stem]));
  return added.map(({ title, body }) => {
    const number = nextNumber?.();
    const stem = number === undefined ? slugify(fresh(`ticket ${title}`)) : number + separator + slugify(title);
    const shown = title.replaceAll("<!--", "<\\!--").replace(/([[(]hitl)([\])])/gi, "$1 $2");
    const head = model?.scan.lines.some(({ kind }) => kind === "front")
      ? [
          "---",
          ...(model.id ? [`id: ${number ?? stem}`] : []),
          `title: ${JSON.stringify(shown)}`,
          `status: ${style.words.open}`,
          "---",
        ]
      : [`# ${shown}`, "", `Status: ${style.words.open}`];
    return [
      posix.join(style.root, folder, `${stem}.md`),
      Buffer.from(`${[...head, "", inertBlock(body)].join("\n").trimEnd()}\n`),
    ];
  });
}
