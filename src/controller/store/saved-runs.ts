import { createReadStream, createWriteStream, existsSync } from "node:fs";
import { mkdir, readdir, readFile, rename, rm } from "node:fs/promises";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { createGunzip, createGzip } from "node:zlib";
import writeFileAtomic from "write-file-atomic";
import * as z from "zod";
import { messageOf, SandboxError } from "../../base/errors.js";
import { wholeLines } from "../../base/lines.js";
import { namesWithFolder, type Repository, sandboxFolder } from "../../git/repository.js";
import { parseEvent, type RunEvent } from "../../run/events.js";
import { hashSchema } from "../../wire/branch-request.js";

// The host's copy of a sandbox's journals, from which reports are made: .git/sandbox/NAME/reports/N/ holds
// sandbox.json and run-1.jsonl.gz, run-2.jsonl.gz and so on. N counts the sandboxes that have had the name.

const recordSchema = z.object({
  v: z.literal(1),
  /** When its first run began, by which it is told from another of its name. */
  since: z.string(),
  keptAt: z.iso.datetime(),
  removed: z.boolean(),
  runs: z.int().min(1),
  /** What refs/sandbox/NAME/ held, by full name. A later sandbox of the name moves them. */
  refs: z.record(z.string(), hashSchema),
  feedback: z.string(),
});
export type SavedRunsRecord = z.infer<typeof recordSchema>;

/** Where one sandbox's runs are kept. */
export type SavedRunsFolder = { name: string; number: number; folder: string };
export type SavedRuns = SavedRunsFolder & { record: SavedRunsRecord };

export function reportId({ name, number }: SavedRunsFolder): string {
  return `${name}@${number}`;
}

function savedFolderAt(repository: Repository, name: string, number: number): SavedRunsFolder {
  return { name, number, folder: join(sandboxFolder(repository, name), "reports", `${number}`) };
}

async function foldersIn(folder: string): Promise<string[]> {
  const entries = existsSync(folder) ? await readdir(folder, { withFileTypes: true }) : [];
  return entries.filter((entry) => entry.isDirectory()).map(({ name }) => name);
}

/** Of one name, oldest first. One that a kill left without its record is not among them. */
export async function savedFoldersNamed(repository: Repository, name: string): Promise<SavedRunsFolder[]> {
  const numbers = (await foldersIn(join(sandboxFolder(repository, name), "reports"))).map(Number);
  return numbers
    .sort((a, b) => a - b)
    .map((number) => savedFolderAt(repository, name, number))
    .filter(({ folder }) => existsSync(join(folder, "sandbox.json")));
}

export async function allSavedFolders(repository: Repository): Promise<SavedRunsFolder[]> {
  const names = await namesWithFolder(repository);
  return (await Promise.all(names.map((name) => savedFoldersNamed(repository, name)))).flat();
}

export async function openSavedRuns(location: SavedRunsFolder): Promise<SavedRuns> {
  const file = join(location.folder, "sandbox.json");
  try {
    return { ...location, record: recordSchema.parse(JSON.parse(await readFile(file, "utf8"))) };
  } catch (cause) {
    throw new SandboxError(`this release cannot read ${file}`, {
      cause,
      detail: cause instanceof z.ZodError ? z.prettifyError(cause) : messageOf(cause),
      remedy: "If a newer release of sandbox wrote it, use that one. If it is damaged, delete its folder.",
    });
  }
}

/** The saved runs of the sandbox whose first run began then, or a new folder. One that cannot be read is left alone. */
export async function savedRunsSince(
  repository: Repository,
  name: string,
  since: string,
): Promise<SavedRuns | SavedRunsFolder> {
  const shelves = await savedFoldersNamed(repository, name);
  for (const opened of await Promise.allSettled(shelves.map(openSavedRuns))) {
    if (opened.status === "fulfilled" && opened.value.record.since === since) return opened.value;
  }
  return savedFolderAt(repository, name, (shelves.at(-1)?.number ?? 0) + 1);
}

export async function saveRecord(location: SavedRunsFolder, record: SavedRunsRecord): Promise<SavedRuns> {
  await writeFileAtomic(join(location.folder, "sandbox.json"), `${JSON.stringify(record, null, 2)}\n`, { mode: 0o600 });
  return { ...location, record };
}

function journalPath({ folder }: SavedRunsFolder, run: number): string {
  return join(folder, `run-${run}.jsonl.gz`);
}

/** Call it with the lock on the volumes. The file appears whole or not at all. */
export async function saveJournal(
  location: SavedRunsFolder,
  run: number,
  content: AsyncIterable<Buffer>,
): Promise<void> {
  const draft = `${journalPath(location, run)}.new`;
  await mkdir(location.folder, { recursive: true });
  try {
    await pipeline(content, createGzip(), createWriteStream(draft, { mode: 0o600, flush: true }));
    await rename(draft, journalPath(location, run));
  } finally {
    await rm(draft, { force: true });
  }
}

export async function* savedEvents(location: SavedRunsFolder, run: number): AsyncGenerator<RunEvent> {
  const file = createReadStream(journalPath(location, run));
  const unpacked = createGunzip();
  file.on("error", (error) => unpacked.destroy(error)).pipe(unpacked);
  try {
    for await (const line of wholeLines(unpacked)) yield parseEvent(line);
  } catch (cause) {
    if (cause instanceof SandboxError) throw cause;
    throw new SandboxError(`cannot read ${journalPath(location, run)}`, {
      cause,
      detail: messageOf(cause),
      remedy: "Delete its folder. If the sandbox is still there, the next report copies its journals again.",
    });
  } finally {
    file.destroy();
  }
}
