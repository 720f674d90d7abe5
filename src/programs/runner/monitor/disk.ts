import { execFile } from "node:child_process";
import { rmSync, statfsSync, statSync } from "node:fs";
import { promisify } from "node:util";
import { hasCode } from "../../../base/errors.js";
import { STATE, WORKSPACE } from "../../../wire/paths.js";
import { WORKLOAD } from "../cluster/workload.js";

// On a full disk every program fails in its own way, and none of that may pass for a bad attempt or for damage.

/** Space that is held back, and given up when the disk is full, so that the work can still be committed and fetched. */
const RESERVE = `${STATE}/reserve`;
const RESERVE_BYTES = 32 * 2 ** 20;
/** Less than this counts as full: a program that meets the end of the disk often frees a little as it fails. */
const LEAST_BYTES = 16 * 2 ** 20;
const LEAST_FILES = 256;
const POLL_MS = 250;

export const DISK_FULL = "the disk is full";
const ROOM = WORKLOAD ? "Enlarge the sandbox's claims (see: kubectl get pvc)" : "Make room (see: docker system df)";
export const DISK_REMEDY = `No work is lost. ${ROOM}, then run \`sandbox up\` again.`;

/** This is not a SandboxError, so that no code that repairs a repository, backlog or database catches it. */
export class DiskFull extends Error {
  constructor() {
    super(`${DISK_FULL}\n${DISK_REMEDY}`);
  }
}

let watch: { wasFull: boolean; onFull(): void } | undefined;

/** Calls back once if the disk fills up. Returns the function that stops watching. */
export function watchDisk(onFull: () => void): () => void {
  watch = { wasFull: false, onFull };
  const timer = setInterval(checkDisk, POLL_MS);
  return () => {
    clearInterval(timer);
    watch = undefined;
  };
}

/**
 * Whether the disk is full, or has been during this watch. Gives up the reserve if so, and is therefore asked only
 * once the process that may be filling the disk has ended.
 */
export function ranOutOfDisk(): boolean {
  if (!checkDisk()) return false;
  rmSync(RESERVE, { force: true });
  return true;
}

/** Fails unless there is room for a job, and for the reserve. */
export async function holdReserve(): Promise<void> {
  const missing = RESERVE_BYTES - (statSync(RESERVE, { throwIfNoEntry: false })?.size ?? 0);
  if (ranOutOfDisk() || lacksRoom(STATE, LEAST_BYTES + missing)) throw new DiskFull();
  if (missing > 0)
    await promisify(execFile)("/usr/bin/fallocate", ["--posix", "--length", `${RESERVE_BYTES}`, RESERVE]);
}

export function isOutOfSpace(error: unknown): boolean {
  return error instanceof DiskFull || hasCode(error, "ENOSPC", "EDQUOT");
}

/** Runs a write, and returns false if the disk had no room for it. */
export function fitsOnDisk(write: () => void): boolean {
  try {
    write();
    return true;
  } catch (error) {
    if (isOutOfSpace(error)) return false;
    throw error;
  }
}

function checkDisk(): boolean {
  if (watch?.wasFull) return true;
  // The three may lie on different disks: a volume, a mounted tree, and the container's own files.
  if (![STATE, WORKSPACE, "/"].some((path) => lacksRoom(path, LEAST_BYTES))) return false;
  if (watch) {
    watch.wasFull = true;
    watch.onFull();
  }
  return true;
}

/** A filesystem that does not count its blocks or its files reports none of them. */
function lacksRoom(path: string, bytes: number): boolean {
  try {
    const { blocks, bavail, bsize, files, ffree } = statfsSync(path);
    return (blocks > 0 && bavail * bsize < bytes) || (files > 0 && ffree < LEAST_FILES);
  } catch (error) {
    // A mounted tree may be gone, or closed to root.
    if (hasCode(error, "ENOENT", "EACCES", "ESTALE")) return false;
    throw error;
  }
}
