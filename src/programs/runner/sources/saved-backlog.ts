import * as z from "zod";
import type { Backlog } from "../../../backlog/files/index.js";
import { sha256 } from "../../../base/hash.js";
import { readStored } from "../../../base/stored.js";
import { type BacklogFiles, decodeFiles, encodeFiles } from "../../../wire/merge-inputs.js";
import { STATE } from "../../../wire/paths.js";
import type { SourceSpec } from "../../../wire/spec.js";
import { store } from "../store.js";

export type FilesSpec = Extract<SourceSpec, { from: "files" }>;

/** The last sound state of a backlog, and whether the host's copy is still the one that it grew from. */
export type SavedBacklog = { backlog: Backlog; current: boolean };

const filesSchema = z.array(z.tuple([z.string(), z.string()]));
/** `first` is the host's copy, and `sent` a hash of that. */
const keptSchema = z.object({ v: z.literal(1), sent: z.string(), first: filesSchema.default([]), files: filesSchema });

const copySchema = z.object({ v: z.literal(1), files: filesSchema });

const sentHashes = new WeakMap<FilesSpec, string>();
const fileOf = (path: string, suffix = "") => `${STATE}/backlog-${sha256(path).slice(0, 16)}${suffix}.json`;

function sentHash(spec: FilesSpec): string {
  const known = sentHashes.get(spec) ?? sha256(JSON.stringify(spec.files));
  sentHashes.set(spec, known);
  return known;
}

export function findSavedBacklog(spec: FilesSpec): SavedBacklog | undefined {
  const kept = readStored(fileOf(spec.path), keptSchema);
  if (!kept) return undefined;
  const files = decodeFiles(kept.files);
  return { backlog: { path: spec.path, files }, current: kept.sent === sentHash(spec) };
}

/** The last saved backlog at this path, with the host's copy that it started from. */
export function lastSavedBacklog(path: string): { backlog: Backlog; sent: BacklogFiles } | undefined {
  const kept = readStored(fileOf(path), keptSchema);
  return kept && { backlog: { path, files: decodeFiles(kept.files) }, sent: kept.first };
}

export function saveBacklog(spec: FilesSpec, backlog: Backlog): void {
  const first = spec.files.map(({ path, base64 }) => [path, base64]);
  store(fileOf(spec.path), { v: 1, sent: sentHash(spec), first, files: encodeFiles(backlog.files) });
}

/** The backlog as it was last written to a worker's clone. Whatever differs there is the agent's edit. */
export function findWorkersCopy(path: string, worker: number): Backlog | undefined {
  const copy = readStored(fileOf(path, `-worker-${worker}`), copySchema);
  return copy && { path, files: decodeFiles(copy.files) };
}

export function saveWorkersCopy({ path, files }: Backlog, worker: number): void {
  store(fileOf(path, `-worker-${worker}`), { v: 1, files: encodeFiles(files) });
}
