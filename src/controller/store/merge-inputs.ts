import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import writeFileAtomic from "write-file-atomic";
import * as z from "zod";
import { messageOf, SandboxError } from "../../base/errors.js";
import { commitOf, isAncestor } from "../../git/git.js";
import { namesWithFolder, type Repository, sandboxFolder } from "../../git/repository.js";
import { hashSchema } from "../../wire/branch-request.js";
import { backlogFilesSchema, type MergeInputs, mergeInputsSchema } from "../../wire/merge-inputs.js";

// What the host keeps of a sandbox for a merge, which so works after `rm` too.

const HANDOVER = "handover.json";
const MERGED = "merged.json";

const keptSchema = mergeInputsSchema.extend({ v: z.literal(1), base: hashSchema, good: hashSchema });
export type SavedMergeInputs = z.infer<typeof keptSchema>;

/** What the last merge brought, so that the next does not bring back what the user has undone since. */
const mergedSchema = z.object({
  v: z.literal(1),
  /** It holds for this working tree, while its HEAD has this commit. */
  root: z.string(),
  commit: hashSchema,
  /** The sandbox's backlog, and a hash of the one that it had grown from. */
  backlog: z.object({ sent: z.string(), now: backlogFilesSchema }).optional(),
  /** How many characters of the host's copy of the feedback. */
  feedback: z.number(),
});
export type LastMerge = z.infer<typeof mergedSchema>;

export function saveMergeInputs(folder: string, handover: MergeInputs & { base: string; good: string }): Promise<void> {
  return writeFileAtomic(join(folder, HANDOVER), JSON.stringify({ v: 1, ...handover }), { fsync: false });
}

/** Whether the checks passed on all the commits from `base` to `good`. Undefined where that is not known. */
export async function isAllChecked(
  repository: Repository,
  { base, good, lastUnchecked }: Pick<SavedMergeInputs, "base" | "good" | "lastUnchecked">,
): Promise<boolean | undefined> {
  if (lastUnchecked === undefined) return undefined;
  if (lastUnchecked === null || base === good) return true;
  return (await commitOf(repository, lastUnchecked)) !== undefined && isAncestor(repository, lastUnchecked, base);
}

export function readMergeInputs(repository: Repository, name: string): Promise<SavedMergeInputs | undefined> {
  return read(join(sandboxFolder(repository, name), HANDOVER), keptSchema, `Fetch again: sandbox fetch ${name}`);
}

export function saveLastMerge(repository: Repository, name: string, merged: LastMerge): Promise<void> {
  return writeFileAtomic(join(sandboxFolder(repository, name), MERGED), JSON.stringify(merged));
}

export function readLastMerge(repository: Repository, name: string): Promise<LastMerge | undefined> {
  return read(join(sandboxFolder(repository, name), MERGED), mergedSchema, "Delete it. No work is lost by that.");
}

/** The sandboxes whose work has been fetched, whether or not they still exist. */
export async function fetchedNames(repository: Repository): Promise<string[]> {
  const names = await namesWithFolder(repository);
  return names.filter((name) => existsSync(join(sandboxFolder(repository, name), HANDOVER)));
}

async function read<T>(file: string, schema: z.ZodType<T>, remedy: string): Promise<T | undefined> {
  if (!existsSync(file)) return undefined;
  try {
    return schema.parse(JSON.parse(await readFile(file, "utf8")));
  } catch (cause) {
    const detail = cause instanceof z.ZodError ? "It is damaged, or was written by a later release." : messageOf(cause);
    throw new SandboxError(`cannot read ${file}`, { cause, detail, remedy });
  }
}
