import { posix } from "node:path";
import type { Task } from "../../task.js";
import { backlogError, formatLocation, quoted } from "../backlog.js";
import { referenceKey, TaskNames, unknownDependency } from "../dependencies.js";
import { slugify, splitNumber, uniqueIds } from "../ids.js";
import { withPriorities } from "../priority.js";
import { statusOf } from "../status.js";
import { plainLine } from "../text.js";
import type { Ticket } from "./ticket.js";

const NUMBER = /^(?!\d{4}-\d\d-\d\d)(?:[a-z]{1,10}-?)?\d{1,12}(?:\.\d{1,4})*[a-z]?(?=$|[\s_.:—–-])/i;
const NUMBERED_TITLE = /^((?:ticket|issue|task|story|bug) #?|[#[])?(\w+(?:[.-]\w+)*)\]?([:.)]| ?[—–]| -)?\s+(\S.*)$/i;

/** The number that a file's name starts with: 01, task-003 or ABC-12. */
export function numberOf(stem: string): string | undefined {
  return NUMBER.exec(stem)?.[0];
}

/** The subfolders that say what a ticket is about. They stay the same when its status changes. */
function topicOf({ folders, statusFolder }: Ticket): string {
  return folders.filter((_, index) => index !== statusFolder).join("/");
}

export function ticketTasks(tickets: Ticket[]): Task[] {
  refuseDuplicates(tickets);
  const ids = uniqueIds(
    tickets.map((ticket) => [
      () => plainLine(ticket.id?.values[0] ?? "") || (numberOf(ticket.stem) ?? slugify(ticket.stem)),
      () => slugify(ticket.stem),
      () => plainLine(posix.join(topicOf(ticket), ticket.stem)),
    ]),
  );
  const resolve = resolver(tickets, ids);
  const tasks = tickets.map((ticket, index): Task => {
    const id = ids[index] ?? "";
    return {
      id,
      title: withoutNumber(ticket.title, id),
      status: statusOf(ticket.meaning),
      dependsOn: [...new Set(ticket.dependencies.flatMap(({ text, line }) => resolve(ticket, id, text, line)))],
      human: ticket.human,
      verify: ticket.verify,
      body: `File: ${ticket.file}\n\n${ticket.scan.lines.map(({ raw }) => raw).join("\n")}`.trim(),
      ...(ticket.model && { model: ticket.model }),
    };
  });
  return withPriorities(
    tasks,
    tickets.map(({ priority }) => priority),
  );
}

/** The title after its id, which is always shown beside it. "Ticket 3: Pay" and "TK-003 Pay" both repeat TK-003. */
function withoutNumber(title: string, id: string): string {
  const [, label, name = "", separator, rest = title] = NUMBERED_TITLE.exec(title) ?? [];
  // In "3 ways to pay", the number is a part of the title.
  const isSetOff = label || separator || /\D|^0/.test(name);
  const isId = [id, splitNumber(id)?.digits ?? id, /^\d+-\d+(?=-)/.exec(id)?.[0].replace("-", ".") ?? id].some(
    (own) => referenceKey(own) === referenceKey(name),
  );
  return isSetOff && isId ? rest : title;
}

function refuseDuplicates(tickets: Ticket[]): void {
  const seen = new Map<string, string>();
  for (const ticket of tickets) {
    const { file, id } = ticket;
    const name = posix.join(topicOf(ticket), posix.basename(file));
    const duplicate = seen.get(`file ${name}`);
    if (duplicate) throw backlogError({ file }, `this ticket is also at ${duplicate}`, "Delete one of the two.");
    seen.set(`file ${name}`, file);
    if (!id) continue;
    const location = { file, line: id.line };
    const first = seen.get(`id ${id.values[0]}`);
    if (first) {
      const problem = `duplicate id ${quoted(id.values[0] ?? "")}: ${first} has it too`;
      throw backlogError(location, problem, "Give each ticket an id of its own.");
    }
    seen.set(`id ${id.values[0]}`, formatLocation(location));
  }
}

function resolver(tickets: Ticket[], ids: string[]) {
  const names = new TaskNames();
  tickets.forEach((ticket, index) => {
    const id = ids[index] ?? "";
    const number = numberOf(ticket.stem) ?? id;
    for (const name of [
      id,
      ticket.stem,
      ticket.title,
      withoutNumber(ticket.title, id),
      number,
      splitNumber(number)?.digits ?? id,
    ]) {
      names.add(name, id);
      names.add(`${topicOf(ticket)}/${name.replace(/^#/, "")}`, id);
    }
  });
  return (ticket: Ticket, id: string, text: string, line: number): string[] => {
    const find = (name: string) => names.find(`${topicOf(ticket)}/${name.replace(/^#/, "")}`) ?? names.find(name);
    if (/^\W*(?:none|nothing|no|n\/a)\b/i.test(text)) return [];
    const whole = find(text);
    const found = (whole === undefined ? referencesIn(text) : [text]).flatMap((reference) => {
      const other = find(reference) ?? find(numberOf(reference) ?? reference);
      if (other === undefined && statusOf(ticket.meaning) !== "done" && isAhead(reference, id)) {
        throw unknownDependency({ file: ticket.file, line }, id, reference);
      }
      return other ?? [];
    });
    return found.filter((other) => other !== id);
  };
}

/** Finished tickets get deleted or archived, so a missing one with a lower number was done. A higher one is a mistake. */
function isAhead(reference: string, id: string): boolean {
  const [wanted, own] = [splitNumber(reference.toLowerCase()), splitNumber(id.toLowerCase())];
  return !!wanted && !!own && wanted.prefix === own.prefix && Number(wanted.digits) > Number(own.digits);
}

/** Reads "01, 03", "05 — Its title; 07 — Another" and links to files. A number inside a title is no reference. */
function referencesIn(text: string): string[] {
  const files = [...text.matchAll(/(?<![^\s/([`])([^\s/()[\]`]+)\.md\b/g)].map(([, stem = ""]) => stem);
  const starts = text
    .replace(/\([^()]*\)/g, "")
    .split(/[,;&+]|\band\b/)
    .map((part) => part.replace(/^[\s*_`"'[]*(?:blocked by |depends on )?(?:(?:ticket|issue|task)s? )?[*_`[]*/i, ""))
    .flatMap((part) => /^#?[\w.-]+/.exec(part)?.[0].replace(/\.$/, "") ?? (part.trim() || []))
    .filter((word) => /[\d-]/.test(word) || text.includes(","));
  return [...files, ...starts];
}
