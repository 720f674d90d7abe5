import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import writeFileAtomic from "write-file-atomic";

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
