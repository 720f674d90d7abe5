import { posix } from "node:path";
import { backlogError } from "../backlog.js";
import { commandsIn, declaredCommands } from "../command.js";
import { DEPENDS, type Field, fieldsIn, VERIFY, valuesOf, verifyCommands } from "../markdown/fields.js";
import { type Line, parseHeading, type Scan, scanLines } from "../markdown/lines.js";
import { STATUS, type Stated, statedInField, TRANSLATED_STATUS } from "../markdown/stated.js";
import { modelIn } from "../model.js";
import { type Priority, parsePriority } from "../priority.js";
import { isHumanLabel, needsHuman, parseStatusText, unknownStatus } from "../status.js";
import { type Meaning, meaningOfWord } from "../status-words.js";
import { decodeText, plainLine } from "../text.js";
import { type FrontMatterEntry, parseFrontMatter } from "./front-matter.js";

/** A status as a ticket's text gives it. */
export type StatedStatus = Stated & { meaning: Meaning };

export type Ticket = {
  file: string;
  bytes: Buffer;
  text: string;
  scan: Scan;
  /** The file's name without its extension. */
  stem: string;
  /** The subfolders that it lies in. */
  folders: string[];
  /** The index of the subfolder that names a status, or -1. */
  statusFolder: number;
  id: FrontMatterEntry | undefined;
  title: string;
  /** The statuses that its text states: that of the front matter first, then that of a Status line. */
  stated: StatedStatus[];
  meaning: Meaning;
  human: boolean;
  priority: Priority | undefined;
  dependencies: { text: string; line: number }[];
  verify: string[];
  model?: string;
};

const LABELS = /^(?:labels?|tags|type|mode|assignees?|owner|triage)$/;

export function meaningOfFolder(name: string): Meaning | undefined {
  // "testing" or "new" may as well be a topic, and then the ticket's own status has to count.
  const word = name.replace(/^[\d\W_]+/, "");
  return /^(?:testing|qa|validated|pass|manual|progress|planning|success|na|no)$/i.test(word)
    ? undefined
    : meaningOfWord(word);
}

export function readTicket(root: string, file: string, bytes: Buffer): Ticket {
  const text = decodeText(bytes, file);
  const scan = scanLines(text);
  const front = parseFrontMatter(scan.lines, file);
  const titleLine = titleLineIn(scan.lines);
  const fields = fieldsIn(scan.lines).filter(({ line }) => line !== titleLine);
  const folders = posix.relative(root, file).split("/").slice(0, -1);
  const statusFolder = folders.findLastIndex(meaningOfFolder);
  const filed = meaningOfFolder(folders[statusFolder] ?? "");
  if (text.trim() === "" && !filed)
    throw backlogError({ file }, "the ticket is empty", "Describe the task, or delete the file.");
  const stated = statedIn(front, fields, file, filed !== undefined);
  const stem = posix.parse(file).name;
  const given = (names: RegExp) => [
    ...front
      .filter(({ name }) => names.test(name))
      .flatMap(({ values, line }) => values.map((text) => ({ text, line }))),
    ...fields
      .filter(({ name }) => names.test(name))
      .flatMap((field) => valuesOf(field).map((text) => ({ text, line: field.line.number }))),
  ];
  const title = plainLine(
    front.find(({ name }) => name === "title")?.values[0] || (titleLine && parseHeading(titleLine)?.title) || stem,
  );
  const meaning =
    filed === "open" && stated[0]?.meaning === "blocked" ? "blocked" : (filed ?? stated[0]?.meaning ?? "open");
  const human =
    needsHuman(meaning) ||
    stated[0]?.meaning === "human" ||
    given(LABELS).some(({ text }) => text.split(",").some(isHumanLabel)) ||
    given(/^hitl$/).some(({ text }) => /^(?:true|yes)$/i.test(text)) ||
    given(/^afk$/).some(({ text }) => /^(?:false|no)$/i.test(text)) ||
    /[[(]hitl[\])]/i.test(title);
  const declared = front
    .filter(({ name }) => VERIFY.test(name))
    .flatMap(({ name, values }) => values.flatMap(name.includes("command") ? declaredCommands : commandsIn));
  return {
    ...{ file, bytes, text, scan, stem, folders, statusFolder, title, stated, meaning, human },
    id: front.find(({ name, values }) => name === "id" && values[0]),
    priority: parsePriority(given(/^priority$/)[0]?.text ?? ""),
    dependencies: given(DEPENDS),
    ...modelIn([...front.map(({ name, values }) => ({ name, value: values[0] ?? "" })), ...fields]),
    verify: [...new Set([...declared, ...verifyCommands(fields)])],
  };
}

/** The first heading, unless it only opens a section. */
function titleLineIn(lines: Line[]): Line | undefined {
  const line = lines.find(parseHeading);
  const heading = line && parseHeading(line);
  if (!heading || heading.level === 1) return line;
  const isSection =
    /^(?:description|summary|context|status|type|goal|problem|parent|what to build|note|verif|blocked|depend|acceptance|priority)/i;
  return isSection.test(heading.title) ? undefined : line;
}

function statedIn(front: FrontMatterEntry[], fields: Field[], file: string, isFiled: boolean): StatedStatus[] {
  const entry = front.find(({ name }) => name === "status") ?? front.find(({ name }) => name === "state");
  const field =
    fields.find(({ name }) => name === "status") ?? fields.find((f) => STATUS.test(f.name) && parseStatusText(f.value));
  const stated = [entry && statedInEntry(entry), field && statedInField(field)].filter((one) => one !== undefined);
  const [first] = stated;
  if (!first) return translatedStatus(front, fields);
  if (!first.meaning && !isFiled) throw unknownStatus({ file, line: first.line }, first.value);
  return stated.flatMap(({ meaning, ...one }) => (meaning ? { ...one, meaning } : []));
}

/** Only the usual words of other languages are known, so an unknown one is a matter for a warning. */
function translatedStatus(front: FrontMatterEntry[], fields: Field[]): StatedStatus[] {
  const entry = front.find(({ name }) => TRANSLATED_STATUS.test(name));
  const field = fields.find(({ name }) => TRANSLATED_STATUS.test(name));
  const stated = entry ? statedInEntry(entry) : field && statedInField(field);
  return stated ? [{ ...stated, meaning: stated.meaning ?? "unclear" }] : [];
}

function statedInEntry({ values, start, end, line }: FrontMatterEntry): Stated {
  const value = values.join(" ");
  return { value, remark: "", meaning: value === "" ? "open" : parseStatusText(value), start, end, line };
}
