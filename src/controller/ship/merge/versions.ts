import { mkdir, readFile, rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import writeFileAtomic from "write-file-atomic";
import { type Backlog, isTicketFile, MAX_BACKLOG_BYTES } from "../../../backlog/files/index.js";
import { SandboxError } from "../../../base/errors.js";
import { locate, placeFor } from "../../../config/paths.js";
import { pathsBelow } from "../../../config/walk.js";
import { gitBytes, gitRecords } from "../../../git/git.js";
import type { Changes } from "../../../git/merge/trees.js";
import { type Entry, entriesOf, MODE, readBlobs } from "../../../git/objects.js";
import type { Repository } from "../../../git/repository.js";

// The backlog and the feedback, which git does not merge: as a commit, the index or the disk has them.

export type Stored = Backlog & { entries: Map<string, Entry> };

function belongsTo(root: string, path: string): boolean {
  return path === root || (path.startsWith(`${root}/`) && isTicketFile(path));
}

export async function inCommit(repository: Repository, path: string, commit: string): Promise<Stored> {
  return withContent(repository, path, [...(await entriesOf(repository, commit, path))]);
}

export async function inIndex(repository: Repository, path: string): Promise<Stored> {
  const records = await gitRecords(repository, ["--literal-pathspecs", "ls-files", "-z", "--stage", "--", path]);
  const listed = records.map((record): [string, Entry] => {
    const [, mode = "", id = "", file = ""] = /^(\d+) (\w+) \d\t(.*)$/s.exec(record) ?? [];
    return [file, { mode, id }];
  });
  return withContent(repository, path, listed);
}

async function withContent(repository: Repository, path: string, listed: [string, Entry][]): Promise<Stored> {
  const isPlain = ({ mode }: Entry) => mode === MODE.file || mode === MODE.executable;
  const own = listed.filter(([file, entry]) => belongsTo(path, file) && isPlain(entry));
  const entries = own.map(([, entry]) => entry);
  const blobs = await readBlobs(repository, entries, MAX_BACKLOG_BYTES);
  const files = own.map(([file, { id }]): [string, Buffer] => {
    const content = blobs.get(id);
    if (content) return [file, content];
    throw new SandboxError(`${file} is too large to merge`);
  });
  return { path, files: new Map(files), entries: new Map(own) };
}

/** Links are left out: what they lead to is another file, which git merges. */
export async function onDisk(repository: Repository, path: string): Promise<Backlog> {
  const at = await locate(repository, path, "tasks");
  const files = new Map<string, Buffer>();
  for (const file of at?.isFolder ? await pathsBelow(repository.root, path) : [path]) {
    const found = belongsTo(path, file) ? await locate(repository, file, "tasks") : undefined;
    if (found?.real === file && !found.isFolder) files.set(file, await readFile(join(repository.root, file)));
  }
  return { path, files };
}

/** The paths at which two versions differ. */
export function differing(from: Backlog, to: Backlog): string[] {
  const paths = new Set([...from.files.keys(), ...to.files.keys()]);
  return [...paths].filter((path) => {
    const content = to.files.get(path);
    return !content || !from.files.get(path)?.equals(content);
  });
}

/** Stores what is new in a version, and gives the entries that lead from one to the other. */
export async function changesTo(repository: Repository, from: Stored, to: Backlog | Stored): Promise<Changes> {
  const changes: Changes = new Map();
  for (const path of differing(from, to)) {
    const content = to.files.get(path);
    const known = "entries" in to ? to.entries.get(path)?.id : undefined;
    const id = content && (known ?? String(await gitBytes(repository, ["hash-object", "-w", "--stdin"], content)));
    changes.set(path, id ? { mode: from.entries.get(path)?.mode ?? MODE.file, id: id.trim() } : undefined);
  }
  return changes;
}

export async function writeToDisk(repository: Repository, from: Backlog, to: Backlog): Promise<void> {
  const paths = differing(from, to);
  for (const [path, content] of to.files) {
    if (!paths.includes(path)) continue;
    const file = await placeFor(repository, path, "tasks");
    await mkdir(dirname(file), { recursive: true });
    await writeFileAtomic(file, content);
  }
  for (const path of paths)
    if (!to.files.has(path)) await rm(await placeFor(repository, path, "tasks"), { force: true });
}
