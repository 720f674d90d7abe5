import { SandboxError } from "../../base/errors.js";
import { lineSplitter } from "../../base/lines.js";
import { type GitFolder, git, startGit } from "../../git/git.js";
import type { Range } from "../../report/assemble.js";
import type { FileChange } from "../../report/report.js";

/** One git process compares any number of pairs, and prints the newer commit's hash before each. */
const COMPARE = ["diff-tree", "--stdin", "--always", "-r", "--find-renames", "--no-ext-diff", "--no-textconv"];
const HASH = /^([0-9a-f]{40}|[0-9a-f]{64})$/;
const MAX_LINE_BYTES = 1_000;

function pairs(ranges: Range[]): string {
  return ranges.map(({ from, to }) => `${to} ${from}\n`).join("");
}

/** Filters these commits down to the ones that the repository has. */
export async function presentCommits(folder: GitFolder, hashes: string[]): Promise<Set<string>> {
  const input = hashes.flatMap((hash) => (HASH.test(hash) ? `${hash}\n` : [])).join("");
  const listed = await git(folder, ["cat-file", "--batch-check"], { input });
  return new Set(listed.match(/^\w+(?= commit )/gm));
}

/**
 * git keeps the parents that it was given for a commit, so two ranges that end at the same one cannot share a process.
 */
function batches(ranges: Range[]): Range[][] {
  const uses = new Map<string, number>();
  const all: Range[][] = [];
  for (const range of ranges) {
    const batch = uses.get(range.to) ?? 0;
    uses.set(range.to, batch + 1);
    all[batch] = [...(all[batch] ?? []), range];
  }
  return all;
}

export function rangeKey({ from, to }: Range): string {
  return `${from}..${to}`;
}

/** The files that each range changes, by `rangeKey`. The repository must have the commits. */
export async function changedIn(folder: GitFolder, ranges: Range[]): Promise<Map<string, FileChange[]>> {
  const found = new Map<string, FileChange[]>();
  for (const batch of batches(ranges)) {
    const records = (await git(folder, [...COMPARE, "--numstat", "-z"], { input: pairs(batch) })).split("\0").values();
    const waiting = batch.values();
    let files: FileChange[] = [];
    for (const record of records) {
      const [, added, removed, path] = /^([\d-]+)\t([\d-]+)\t(.*)$/s.exec(record) ?? [];
      if (path === undefined) {
        const range = waiting.next().value;
        files = [];
        if (range) found.set(rangeKey(range), files);
        continue;
      }
      const lines = { added: added === "-" ? null : Number(added), removed: removed === "-" ? null : Number(removed) };
      const names = path ? { path } : { renamedFrom: records.next().value ?? "", path: records.next().value ?? "" };
      files.push({ ...names, ...lines });
    }
  }
  return found;
}

/**
 * Hands over the lines of each range's patch, from a file's first hunk on. `file` counts as `changedIn` lists them.
 * Nothing is held, so a patch may be of any size.
 */
export async function readPatches(
  folder: GitFolder,
  ranges: Range[],
  onLine: (range: Range, file: number, line: string) => void,
): Promise<void> {
  for (const batch of batches(ranges)) {
    const { stdout, ended } = startGit(folder, [...COMPARE, "--patch"], { input: pairs(batch) });
    const splitter = lineSplitter(MAX_LINE_BYTES + 1);
    let at = { range: -1, file: -1, header: "", inHunks: false };
    for await (const chunk of stdout) {
      for (const line of splitter.push(chunk)) {
        if (HASH.test(line)) at = { range: at.range + 1, file: -1, header: "", inHunks: false };
        // A file that becomes a link is printed as two with one header.
        else if (line.startsWith("diff --git "))
          at = { ...at, file: at.file + (line === at.header ? 0 : 1), header: line, inHunks: false };
        else at.inHunks ||= line.startsWith("@@");
        const range = batch[at.range];
        // Without the mark, code could hide behind a long run of spaces.
        const shown = Buffer.byteLength(line) > MAX_LINE_BYTES ? `${line.trimEnd()} [… the line goes on]` : line;
        if (range && at.inHunks) onLine(range, at.file, shown);
      }
    }
    const { code, stderr } = await ended;
    if (code !== 0) throw new SandboxError("git diff-tree failed", { detail: stderr });
  }
}
