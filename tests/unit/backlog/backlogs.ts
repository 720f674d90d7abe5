import { type Backlog, parseBacklog, withStatuses } from "../../../src/backlog/files/index.js";

export function file(path: string, content: string | Buffer): Backlog {
  return { path, files: new Map([[path, Buffer.from(content)]]) };
}

export const checklist = (...lines: string[]) => file("PROGRESS.md", `${lines.join("\n")}\n`);
export const prd = (content: unknown) => file("prd.json", `${JSON.stringify(content, null, 2)}\n`);

export function tickets(files: Record<string, string | Buffer>): Backlog {
  return {
    path: "tickets",
    files: new Map(Object.entries(files).map(([name, text]) => [`tickets/${name}`, Buffer.from(text)])),
  };
}

export const tasksOf = (backlog: Backlog) => parseBacklog(backlog).tasks;
export const warningsOf = (backlog: Backlog) => parseBacklog(backlog).warnings;
export const textOf = (backlog: Backlog) => String(backlog.files.get(backlog.path));
export const filesOf = ({ files }: Backlog) =>
  Object.fromEntries([...files].map(([name, bytes]) => [name.slice("tickets/".length), String(bytes)]));

/** One field of each task, by id. */
export function each(backlog: Backlog, field = "status") {
  return Object.fromEntries(tasksOf(backlog).map((task) => [task.id, task[field]]));
}

export const marked = (backlog: Backlog, statuses: object) => withStatuses(backlog, new Map(Object.entries(statuses)));
