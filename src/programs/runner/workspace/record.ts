import * as z from "zod";
import { SandboxError } from "../../../base/errors.js";
import { readStored } from "../../../base/stored.js";
import { RECORD_FILE } from "../../../wire/paths.js";
import { store } from "../store.js";

const recordSchema = z.object({
  v: z.literal(1),
  branch: z.string(),
  /** The host's branch that it is kept up to date with. */
  follows: z.string().optional(),
  /** The host's commit that the workspace started from, or was last brought up to. */
  base: z.string(),
  /** The commit of that branch that was last offered for a sync, which need not have landed. */
  offered: z.string().optional(),
  /** The number of the last run before `base` was set. */
  afterRun: z.number().default(0),
  /** The commit of the branch on which this clone's own work rests. In an earlier release it was the last good one. */
  restsOn: z.string().optional(),
  /** Where the clone is being moved to. A move that was interrupted is finished before anything else. */
  moving: z.object({ head: z.string(), tree: z.string().optional() }).optional(),
  /** When the latest setups began and ended, oldest first. */
  setups: z.array(z.object({ from: z.number(), to: z.number() })).optional(),
  /** In the checker: the untracked paths that the next commit may use, and the only commit that its home folder has seen. */
  madeBySetup: z.array(z.string()).optional(),
  newFor: z.string().optional(),
  /** The commit that the host sent for each submodule, by path. */
  submodules: z.record(z.string(), z.string()).default({}),
  /** The files that are never committed: those that the host sent untracked, and the generated .env. */
  held: z.array(z.string()),
  /** The files that setup left untracked. They are ignored, unless the agent adds one by force. */
  generated: z.array(z.string()),
  /** With --mount, the user's own rules of what to ignore. */
  patterns: z.string().optional(),
  /** By path, the blobs of the tracked files that the host sent with uncommitted edits. */
  edited: z.record(z.string(), z.string()).optional(),
  /** The backlog's file or folder, where it has one. */
  backlog: z.string().optional(),
});

/** What the runner knows of the workspace, kept where the agent cannot change it. It exists once the clone is whole. */
export type WorkspaceRecord = z.infer<typeof recordSchema>;

export function findRecord(): WorkspaceRecord | undefined {
  return readStored(RECORD_FILE, recordSchema);
}

export function readRecord(): WorkspaceRecord {
  const record = findRecord();
  if (!record) throw new SandboxError("the sandbox has no workspace yet");
  return record;
}

export function saveRecord(record: WorkspaceRecord): void {
  store(RECORD_FILE, record);
}

export function restsOn(): string {
  const record = readRecord();
  return record.restsOn ?? record.base;
}

/** A run's last good commit, unless the workspace has been brought up to date since. */
export function lastGood(run: { number: number; good: string } | undefined): string {
  const { base, afterRun } = readRecord();
  return run && run.number > afterRun ? run.good : base;
}

export function addToRecord(list: "held" | "generated", paths: string[]): void {
  if (paths.length === 0) return;
  const record = readRecord();
  saveRecord({ ...record, [list]: [...new Set([...record[list], ...paths])] });
}

/** Drops the backlog's own files: ticking a box is not work. */
export function withoutBacklog(files: string[]): string[] {
  const { backlog } = readRecord();
  return files.filter((file) => backlog === undefined || !isBelow(file, backlog));
}

export function isBelow(file: string, path: string): boolean {
  return file === path || file.startsWith(`${path}/`);
}
