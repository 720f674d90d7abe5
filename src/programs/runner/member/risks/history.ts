import { count, size } from "../../../../base/format.js";
import type { ToolOptions } from "../../process/tool.js";
import { git, runGit } from "../../workspace/git.js";
import { changes } from "../../workspace/trees.js";
import { secretsIn } from "./secrets.js";

// A file that one commit adds and the next deletes is still pushed, so these look at every new version of every file.

const LARGE_BYTES = 5 * 2 ** 20;
const BATCH_BYTES = 8 * 2 ** 20;
const MOST_SCANNED_BYTES = 64 * 2 ** 20;

type Blob = { hash: string; bytes: number; path: string };

/** The secrets and the very large files in the commits between two points. */
export async function findHistoryRisks(from: string, to: string): Promise<string[]> {
  const { secrets, large, skipped } = await scanHistory([from], to);
  const present = new Set((await changes(from, to)).map(({ blob }) => blob));
  const note = ({ hash }: Blob) =>
    present.has(hash) ? "" : "; a later commit changed or removed it, but it is still in the history";

  const risks = new Map<string, string>();
  const addOnce = (key: string, text: string) => risks.set(key, risks.get(key) ?? text);
  for (const { blob, kind, line } of secrets)
    addOnce(`${kind} ${blob.path}`, `committed a possible secret (${kind}) in ${blob.path}, line ${line}${note(blob)}`);
  for (const blob of large)
    addOnce(`large ${blob.path}`, `committed a file of ${size(blob.bytes)}, ${blob.path}${note(blob)}`);
  const unscanned = `committed too much to scan: ${count(skipped, "file")} may hold secrets`;
  return [...risks.values(), ...(skipped > 0 ? [unscanned] : [])];
}

/** Scans the files that the history of `to` has and that of the `known` commits lacks, the newest version first. */
export async function scanHistory(known: string[], to: string, options?: ToolOptions) {
  const blobs = await newBlobs(known, to, options);
  const secrets: { blob: Blob; kind: string; line: number }[] = [];
  const { batches, skipped } = inBatches(blobs.filter(({ bytes }) => bytes > 0 && bytes <= LARGE_BYTES));
  for (const batch of batches) {
    for (const [blob, content] of await readBlobs(batch, options)) {
      const found = content.includes(0) ? [] : await secretsIn(blob.path, content.toString());
      if (found.length === 0) continue;
      const before = (await Promise.all(known.map((commit) => textAt(commit, blob.path, options)))).join("\n");
      for (const { kind, line, value } of found) if (!before.includes(value)) secrets.push({ blob, kind, line });
    }
  }
  return { secrets, large: blobs.filter(({ bytes }) => bytes > LARGE_BYTES), skipped };
}

/** Empty where the commit has no such file. */
export function textAt(commit: string, path: string, options?: ToolOptions): Promise<string> {
  return git(["cat-file", "blob", `${commit}:${path}`], { ...options, accept: [0, 128] });
}

async function newBlobs(known: string[], to: string, options?: ToolOptions): Promise<Blob[]> {
  const objects = await git(["rev-list", "--objects", to, "--not", ...known], options);
  if (objects === "") return [];
  const format = "--batch-check=%(objecttype) %(objectname) %(objectsize) %(rest)";
  const described = await git(["cat-file", format], { ...options, input: `${objects}\n` });
  return [...described.matchAll(/^blob (\w+) (\d+) (.*)$/gm)].map(([, hash = "", bytes, path = ""]) => ({
    hash,
    bytes: Number(bytes),
    path,
  }));
}

function inBatches(blobs: Blob[]): { batches: Blob[][]; skipped: number } {
  const batches = new Map<number, Blob[]>();
  let total = 0;
  let skipped = 0;
  for (const blob of blobs) {
    total += blob.bytes;
    const number = Math.floor(total / BATCH_BYTES);
    if (total > MOST_SCANNED_BYTES) skipped += 1;
    else if (batches.has(number)) batches.get(number)?.push(blob);
    else batches.set(number, [blob]);
  }
  return { batches: [...batches.values()], skipped };
}

async function readBlobs(blobs: Blob[], options?: ToolOptions): Promise<[Blob, Buffer][]> {
  // With an empty format, each blob stands between two newlines.
  const { stdout } = await runGit(["cat-file", "--batch="], {
    ...options,
    input: blobs.map(({ hash }) => `${hash}\n`).join(""),
  });
  let end = 0;
  return blobs.map((blob) => {
    const start = end + 1;
    end = start + blob.bytes + 1;
    return [blob, stdout.subarray(start, end - 1)];
  });
}
