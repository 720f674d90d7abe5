import { existsSync, readFileSync } from "node:fs";
import { clip } from "../../../base/format.js";
import { STATE } from "../../../wire/paths.js";
import { replaceFile } from "../store.js";
import { readFiles, writeFile } from "./files.js";
import { git } from "./git.js";
import { FEEDBACK } from "./snapshot.js";

/** This is the authoritative copy. The workspace's is made from it, so the agent can only add to the notes. */
const SAVED_FILE = `${STATE}/${FEEDBACK}`;
const NOTE_LENGTH = 16_000;

export function savedFeedback(): string {
  return existsSync(SAVED_FILE) ? readFileSync(SAVED_FILE, "utf8") : "";
}

/** Files what the agent added to feedback.md under a dated heading, and undoes what it removed. */
export async function collectFeedback(good: string, heading: string): Promise<void> {
  const found = (await readFiles(FEEDBACK)).get(FEEDBACK)?.toString() ?? "";
  const saved = savedFeedback();
  if (found === "" && saved === "") return;
  const tracked = await git(["cat-file", "blob", `${good}:${FEEDBACK}`], { accept: [0, 128] });
  const shown = (notes: string) => (tracked ? `${tracked}\n${notes && "\n"}${notes}` : notes);

  const before = shown(saved);
  const known = new Set(before.split("\n"));
  const fresh = found.startsWith(before)
    ? [found.slice(before.length)]
    : found.split("\n").filter((line) => !known.has(line));
  const note = clip(fresh.join("\n").trim(), NOTE_LENGTH);
  const date = new Date().toISOString().slice(0, 16).replace("T", " ");
  const notes = note ? `${saved}${saved && "\n"}## ${date} UTC, ${heading}\n\n${note}\n` : saved;
  if (note) replaceFile(SAVED_FILE, notes);
  if (found !== shown(notes)) await writeFile(FEEDBACK, shown(notes));
}
