import { existsSync, lstatSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import type { Backlog } from "../../../backlog/files/index.js";
import { decodeText, editText, insertion, printable } from "../../../backlog/files/text.js";
import { type Repository, sandboxFolder } from "../../../git/repository.js";
import type { Versions } from "./backlog.js";
import { inCommit, inIndex, onDisk } from "./versions.js";

export const FEEDBACK = "feedback.md";

/** The heading that the runner gives each note. */
const NOTE_START = /^(?=## \d{4}-\d\d-\d\d \d\d:\d\d UTC, )/m;

/** `length` is that of the host's copy, which only grows. */
export type FeedbackPlan = { versions?: Versions; notes: number; length: number };

/** Appends the notes that came after the first `merged` characters of the host's copy. */
export async function planFeedback(
  repository: Repository,
  name: string,
  head: string,
  merged: number,
): Promise<FeedbackPlan> {
  const copy = join(sandboxFolder(repository, name), FEEDBACK);
  const text = existsSync(copy) ? await readFile(copy, "utf8") : "";
  const notes = text.slice(merged).split(NOTE_START).map(printable).filter(Boolean);
  const isPlain = lstatSync(join(repository.root, FEEDBACK), { throwIfNoEntry: false })?.isFile() ?? true;
  if (notes.length === 0 || !isPlain) return { notes: 0, length: merged };

  const [committed, index, disk] = await Promise.all([
    inCommit(repository, FEEDBACK, head),
    inIndex(repository, FEEDBACK),
    onDisk(repository, FEEDBACK),
  ]);
  const whereTracked = (version: Backlog) => (committed.files.size > 0 ? withNotes(version, notes) : version);
  return {
    versions: {
      head: { from: committed, to: whereTracked(committed) },
      index: { from: index, to: index.files.size > 0 ? whereTracked(index) : index },
      disk: { from: disk, to: withNotes(disk, notes) },
    },
    notes: missingFrom(disk, notes).length,
    length: text.length,
  };
}

function missingFrom({ files }: Backlog, notes: string[]): string[] {
  const text = printable(decodeText(files.get(FEEDBACK) ?? Buffer.alloc(0), FEEDBACK));
  return notes.filter((note) => !text.includes(note));
}

function withNotes(version: Backlog, notes: string[]): Backlog {
  const missing = missingFrom(version, notes);
  if (missing.length === 0) return version;
  const bytes = version.files.get(FEEDBACK) ?? Buffer.alloc(0);
  const text = decodeText(bytes, FEEDBACK);
  const gap = text === "" ? "" : text.endsWith("\n") ? "\n" : "\n\n";
  const added = insertion(text.length, `${gap}${missing.join("\n\n")}\n`);
  return { path: FEEDBACK, files: new Map([[FEEDBACK, editText(bytes, FEEDBACK, [added])]]) };
}
