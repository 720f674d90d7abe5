import { existsSync, readFileSync } from "node:fs";
import { clip } from "../../../base/format.js";
import { STATE } from "../../../wire/paths.js";
import { replaceFile } from "../store.js";
import { readFiles, writeFile } from "./files.js";
import { git } from "./git.js";
import { FEEDBACK } from "./snapshot.js";

/** The coordinator's copy is the authoritative one. Each worker's is made from it, so an agent can only add to the notes. */
const SAVED_FILE = `${STATE}/${FEEDBACK}`;
const NOTE_LENGTH = 16_000;

export function savedFeedback(): string {
  return existsSync(SAVED_FILE) ? readFileSync(SAVED_FILE, "utf8") : "";
}

export function addFeedback(entry: string): void {
  if (entry) replaceFile(SAVED_FILE, withEntry(savedFeedback(), entry));
}

/** Makes the workspace's feedback.md show these notes. */
export async function showFeedback(good: string, notes: string): Promise<void> {
  if (notes) await writeFile(FEEDBACK, withEntry(await trackedFeedback(good), notes));
}

/** Returns what the agent added to feedback.md under a dated heading, and undoes what it removed. */
export async function collectFeedback(good: string, saved: string, heading: string): Promise<string> {
  const found = (await readFiles(FEEDBACK)).get(FEEDBACK)?.toString() ?? "";
  if (found === "" && saved === "") return "";
  const before = withEntry(await trackedFeedback(good), saved);
  const known = new Set(before.split("\n"));
  const fresh = found.startsWith(before)
    ? [found.slice(before.length)]
    : found.split("\n").filter((line) => !known.has(line));
  const note = clip(fresh.join("\n").trim(), NOTE_LENGTH);
  const date = new Date().toISOString().slice(0, 16).replace("T", " ");
  const entry = note && `## ${date} UTC, ${heading}\n\n${note}\n`;
  if (found !== withEntry(before, entry)) await writeFile(FEEDBACK, withEntry(before, entry));
  return entry;
}

async function trackedFeedback(good: string): Promise<string> {
  const text = await git(["cat-file", "blob", `${good}:${FEEDBACK}`], { accept: [0, 128] });
  return text && `${text}\n`;
}

function withEntry(notes: string, entry: string): string {
  return [notes, entry].filter(Boolean).join("\n");
}
