import { existsSync } from "node:fs";
import { mkdir, readFile, rm, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import writeFileAtomic from "write-file-atomic";
import type { Export } from "../../wire/replies.js";

/**
 * Adds what is new in the sandbox's feedback to the host's copy, which only grows: it outlasts the sandbox, and a
 * later one of the same name adds to it. Gives its path, once it has one.
 */
export async function saveFeedback(folder: string, feedback: string): Promise<string | undefined> {
  const file = join(folder, "feedback.md");
  const lastFile = join(folder, "feedback.last");
  if (feedback.trim()) {
    const [kept = "", last = ""] = await Promise.all(
      [file, lastFile].map((path) => (existsSync(path) ? readFile(path, "utf8") : "")),
    );
    if (!kept.includes(feedback)) {
      const goesOn = kept && last && feedback.startsWith(last);
      await writeFileAtomic(file, goesOn ? kept + feedback.slice(last.length) : `${kept}${kept && "\n"}${feedback}`);
      await writeFileAtomic(lastFile, feedback);
    }
  }
  return existsSync(file) ? file : undefined;
}

/** An untracked backlog is in no commit, so its ticks, notes and added tasks come back as a copy. Gives its folder. */
export async function saveBacklogCopy(folder: string, files: Export["backlog"]): Promise<string | undefined> {
  if (!files?.length) return undefined;
  const copy = join(folder, "backlog");
  await rm(copy, { recursive: true, force: true });
  for (const { path, base64 } of files) {
    await mkdir(dirname(join(copy, path)), { recursive: true });
    await writeFile(join(copy, path), Buffer.from(base64, "base64"));
  }
  return copy;
}
