import { existsSync, readFileSync } from "node:fs";
import { clip } from "../../../base/format.js";
import { STATE } from "../../../wire/paths.js";
import { replaceFile } from "../store.js";
import { readFiles, writeFile } from "./files.js";
import { git } from "./git.js";
import { FEEDBACK } from "./snapshot.js";

/** The copy that counts. The one in the workspace is made from it, so the agent can only add. */
const KEPT = `${STATE}/${FEEDBACK}`;
const NOTE_LENGTH = 16_000;

export function keptFeedback(): string {
  return existsSync(KEPT) ? readFileSync(KEPT, "utf8") : "";
}

/** Files what the agent added to feedback.md under a dated heading, and undoes what it removed. */
export async function collectFeedback(good: string, heading: string): Promise<void> {
  const found = (await readFiles(FEEDBACK)).get(FEEDBACK)?.toString() ?? "";
  const kept = keptFeedback();
  if (found === "" && kept === "") return;
  const tracked = await git(["cat-file", "blob", `${good}:${FEEDBACK}`], { accept: [0, 128] });
  const shown = (notes: string) => (tracked ? `${tracked}\n${notes && "\n"}${notes}` : notes);

  const before = shown(kept);
  const known = new Set(before.split("\n"));
  const fresh = found.startsWith(before)
    ? [found.slice(before.length)]
    : found.split("\n").filter((line) => !known.has(line));
  const note = clip(fresh.join("\n").trim(), NOTE_LENGTH);
  const date = new Date().toISOString().slice(0, 16).replace("T", " ");
  const notes = note ? `${kept}${kept && "\n"}## ${date} UTC, ${heading}\n\n${note}\n` : kept;
  if (note) replaceFile(KEPT, notes);
  if (found !== shown(notes)) await writeFile(FEEDBACK, shown(notes));
}
