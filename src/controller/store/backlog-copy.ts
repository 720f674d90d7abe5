import { mkdir, rm, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import type { Export } from "../../wire/replies.js";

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
