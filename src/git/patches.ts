import { createHash } from "node:crypto";
import { SandboxError } from "../base/errors.js";
import { wholeLines } from "../base/lines.js";
import { type GitFolder, startGit } from "./git.js";

/**
 * A commit's change, as a checksum for each file: the hashes of the added lines, less those of the removed ones. Unlike
 * git's patch id, it does not depend on the lines around the change, and the checksums of several commits add up to
 * that of their squash. `origin` is the author, the date and the subject, which an amend and a rebase keep.
 */
export type Patch = { commit: string; origin: string; files: Map<string, bigint> };

type FileChange = { name: string; blobs: bigint; modes: bigint; lines: bigint; inHunks: boolean };

export async function readPatches(folder: GitFolder, commits: string[]): Promise<Patch[]> {
  const args = ["diff-tree", "--stdin", "--root", "--always", "-p", "-U0", "--full-index", "--no-renames"];
  const input = commits.map((commit) => `${commit}\n`).join("");
  const { stdout, ended } = startGit(folder, [...args, "--format=commit %H %ae %at %s"], { input });
  const read: { commit: string; origin: string; changes: FileChange[] }[] = [];
  for await (const line of wholeLines(stdout)) {
    const [, commit, origin = ""] = /^commit ([0-9a-f]{40,}) (.*)$/.exec(line) ?? [];
    const changes = read.at(-1)?.changes;
    if (commit) read.push({ commit, origin, changes: [] });
    else if (line.startsWith("diff --git "))
      changes?.push({ name: line, blobs: 0n, modes: 0n, lines: 0n, inHunks: false });
    else addLine(changes?.at(-1), line);
  }
  const { code, stderr } = await ended;
  if (code !== 0) throw new SandboxError("git diff-tree failed", { detail: stderr });
  return read.map(({ changes, ...rest }) => ({ ...rest, files: checksums(changes) }));
}

function addLine(change: FileChange | undefined, line: string): void {
  if (!change) return;
  change.inHunks ||= line.startsWith("@@");
  if (change.inHunks) {
    if (line.startsWith("+")) change.lines += hash(line.slice(1));
    if (line.startsWith("-")) change.lines -= hash(line.slice(1));
    return;
  }
  const [, side, mode] = /^(old|new|deleted) (?:file )?(mode \d+)$/.exec(line) ?? [];
  if (mode) change.modes += side === "new" ? hash(mode) : -hash(mode);
  const [, before, after] = /^index (\w+)\.\.(\w+)/.exec(line) ?? [];
  if (before && after) change.blobs += BigInt(`0x${after}`) - BigInt(`0x${before}`);
}

/** The ids of the blobs stand in for the lines where the file is binary, or its lines have only changed places. */
function checksums(changes: FileChange[]): Map<string, bigint> {
  const files = new Map<string, bigint>();
  // A file that becomes a link is listed twice.
  for (const { name, blobs, modes, lines } of changes)
    files.set(name, (files.get(name) ?? 0n) + modes + (lines || blobs));
  return files;
}

function hash(text: string): bigint {
  return createHash("sha256").update(text).digest().readBigUInt64BE();
}
