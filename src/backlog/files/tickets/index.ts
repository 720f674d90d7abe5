import { list } from "../../../base/format.js";
import { type Backlog, NoTask, type OpenedBacklog } from "../backlog.js";
import { refuseCycles } from "../dependencies.js";
import { isTicketFile } from "../paths.js";
import { unclearStatusWarning } from "../status.js";
import { numberOf, ticketTasks } from "./read.js";
import { readTicket, type Ticket } from "./ticket.js";
import { changeStatus, detectTicketStyle, newTickets, type Style, withNote } from "./write.js";

// By name and not by path, so that a ticket keeps its place when it moves to another status folder.
const byName = new Intl.Collator("en", { numeric: true });

export function openTickets({ path, files }: Backlog): OpenedBacklog {
  const tickets = [...files]
    .filter(([file]) => isTicketFile(file))
    .map(([file, bytes]) => readTicket(path, file, bytes))
    .sort((a, b) => byName.compare(a.stem, b.stem) || byName.compare(a.file, b.file));
  if (tickets.length === 0) {
    throw new NoTask("tickets", path, "the folder holds no ticket", "Add a Markdown file for each task.");
  }
  const tasks = ticketTasks(tickets);
  refuseCycles(tasks, (index) => ({ file: tickets[index]?.file ?? path, line: tickets[index]?.dependencies[0]?.line }));
  const style = detectTicketStyle(path, tickets);
  const adding = (entries: [string, Buffer][]) => ({ path, files: new Map([...files, ...entries]) });
  return {
    kind: "tickets",
    tasks,
    context: "",
    howToMark: howToMark(tickets, style),
    warnings: [...unclearStatuses(tickets), ...oddFiles(tickets)],
    withStatuses: (statuses) => {
      const changed = new Map(files);
      tickets.forEach((ticket, index) => {
        const task = tasks[index];
        const status = task && statuses.get(task.id);
        if (!status || status === task.status) return;
        const [file, bytes] = changeStatus(ticket, status, style);
        if (file !== ticket.file) changed.delete(ticket.file);
        changed.set(file, bytes);
      });
      return { path, files: changed };
    },
    withTasks: (added) => adding(newTickets(tickets, added, style)),
    withNote: (index, note) =>
      adding(tickets.slice(index, index + 1).map((ticket) => [ticket.file, withNote(ticket, note)])),
  };
}

function unclearStatuses(tickets: Ticket[]): string[] {
  return tickets.flatMap(({ file, meaning, stated: [first] }) =>
    meaning === "unclear" && first ? unclearStatusWarning({ file, line: first.line }, first.value + first.remark) : [],
  );
}

/** A file with no status and no number, among tickets that mostly have both, is more likely a report than a task. */
function oddFiles(tickets: Ticket[]): string[] {
  const hasStatus = ({ stated, statusFolder }: Ticket) => stated.length > 0 || statusFolder >= 0;
  const hasNumber = ({ id, stem }: Ticket) => id !== undefined || numberOf(stem) !== undefined;
  const odd = tickets.filter((ticket) => !hasStatus(ticket) && !hasNumber(ticket)).map(({ file }) => file);
  const usual = tickets.filter((ticket) => hasStatus(ticket) && hasNumber(ticket));
  if (odd.length === 0 || usual.length < odd.length) return [];
  return [
    `${list(odd)}: this has no status and no number, unlike the other tickets, but counts as an open task. If it is none, start its name with "_".`,
  ];
}

function howToMark(tickets: Ticket[], { root, words, folders }: Style): string {
  const isFiled = folders.has("open") || (folders.has("done") && tickets.every(({ stated }) => stated.length === 0));
  if (isFiled)
    return `Move this ticket's file into the subfolder "${folders.get("done") ?? "done"}" under ${root}, with git mv.`;
  return `In this ticket's file, set the status to "${words.done}" (add the line "Status: ${words.done}" if it has none).`;
}
