import { createHash } from "node:crypto";
import type { SentFile } from "../../../wire/spec.js";
import { isMounted } from "../mounted.js";
import { runTool } from "../process/tool.js";
import { type File, writeFiles } from "./files.js";
import { blobsOf, gitList, resolve } from "./git.js";
import { addToRecord, readRecord, saveRecord, withoutBacklog } from "./record.js";
import { changedFiles, changes } from "./trees.js";

// The files that the host sends beside its commits.

export function decoded({ path, base64, executable }: SentFile): File & { content: Buffer } {
  return { path, content: Buffer.from(base64, "base64"), executable };
}

/** Notes which of the files that the host sent are not in this commit, so that they are never committed. */
export async function holdUntracked(paths: string[], commit: string, folder?: string): Promise<void> {
  if (paths.length === 0) return;
  const tracked = new Set(await gitList(["ls-tree", "-r", "-z", "--name-only", commit]));
  const untracked = paths.filter((path) => !tracked.has(path));
  // Tickets move between subfolders, so a folder that is untracked as a whole is held as a whole.
  const isWhole =
    folder !== undefined && ![...tracked].some((path) => path === folder || path.startsWith(`${folder}/`));
  addToRecord("held", isWhole ? [folder] : untracked);
}

/**
 * Puts the carried files in place. The agent may have improved a tracked one since, so it is written only when the
 * host's uncommitted edit is new, or a rollback has undone it. Once the user's commits have changed a file, they are
 * newer than what was sent.
 */
export async function writeCarriedFiles(carry: SentFile[], good: string, rolledBack: boolean): Promise<void> {
  if (carry.length === 0) return;
  const files = carry.map(decoded);
  const paths = files.map(({ path }) => path);
  await holdUntracked(paths, good);
  if (isMounted()) {
    // A mounted tree has all these files already, except that its .env is hidden by the sandbox's own.
    const env = readRecord().held.includes(".env") && carry.find(({ path }) => path === ".env");
    if (env) await runTool(["tee", ".env"], { input: decoded(env).content });
    return;
  }
  const { base, held, edited: before = {} } = readRecord();
  // A clone with unlanded work may not have been sent the user's latest commit, and only that tells what is an edit.
  if (!(await resolve(base))) return writeFiles(files.filter(({ path }) => held.includes(path)));
  const committed = await blobsOf(base);
  const worked = new Set(rolledBack ? await changedFiles(base, good) : []);

  const edited: Record<string, string> = {};
  const isOutdated = (file: SentFile) =>
    file.committed !== undefined && file.committed !== (committed.get(file.path) ?? null);
  const current = carry.filter((file) => !isOutdated(file)).map(decoded);
  const due = current.filter(({ path, content }) => {
    if (!committed.has(path)) return true;
    const blob = createHash(base.length === 64 ? "sha256" : "sha1")
      .update(`blob ${content.length}\0`)
      .update(content)
      .digest("hex");
    if (blob === committed.get(path)) return false;
    edited[path] = blob;
    return blob !== before[path] || (rolledBack && !worked.has(path));
  });
  await writeFiles(due);
  saveRecord({ ...readRecord(), edited: { ...before, ...edited } });
}

/** Whether two trees differ by an agent's work: by more than the backlog and the edits that the host sent. */
export async function hasWork(from: string, to: string): Promise<boolean> {
  const { edited = {} } = readRecord();
  const own = (await changes(from, to)).filter(({ path, blob }) => edited[path] !== blob);
  return withoutBacklog(own.map(({ path }) => path)).length > 0;
}
