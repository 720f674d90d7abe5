import { count, size } from "../../../../base/format.js";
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
  const blobs = await newBlobs(from, to);
  const present = new Set((await changes(from, to)).map(({ blob }) => blob));
  const note = ({ hash }: Blob) =>
    present.has(hash) ? "" : "; a later commit changed or removed it, but it is still in the history";

  const risks = new Map<string, string>();
  const addOnce = (key: string, text: string) => risks.set(key, risks.get(key) ?? text);
  // The newest version of a file comes first.
  const { batches, skipped } = inBatches(blobs.filter(({ bytes }) => bytes > 0 && bytes <= LARGE_BYTES));
  for (const batch of batches) {
    for (const [blob, content] of await readBlobs(batch)) {
      const found = content.includes(0) ? [] : await secretsIn(blob.path, content.toString());
      if (found.length === 0) continue;
      const before = await textAt(from, blob.path);
      for (const { kind, line } of found.filter(({ value }) => !before.includes(value))) {
        addOnce(
          `${kind} ${blob.path}`,
          `committed a possible secret (${kind}) in ${blob.path}, line ${line}${note(blob)}`,
        );
      }
    }
  }
  for (const blob of blobs.filter(({ bytes }) => bytes > LARGE_BYTES))
    addOnce(`large ${blob.path}`, `committed a file of ${size(blob.bytes)}, ${blob.path}${note(blob)}`);
  const unscanned = `committed too much to scan: ${count(skipped, "file")} may hold secrets`;
  return [...risks.values(), ...(skipped > 0 ? [unscanned] : [])];
}

/** Empty where the commit has no such file. */
export function textAt(commit: string, path: string): Promise<string> {
  return git(["cat-file", "blob", `${commit}:${path}`], { accept: [0, 128] });
}

async function newBlobs(from: string, to: string): Promise<Blob[]> {
  const objects = await git(["rev-list", "--objects", `${from}..${to}`]);
  if (objects === "") return [];
  const format = "--batch-check=%(objecttype) %(objectname) %(objectsize) %(rest)";
  const described = await git(["cat-file", format], { input: `${objects}\n` });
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

async function readBlobs(blobs: Blob[]): Promise<[Blob, Buffer][]> {
  // With an empty format, each blob stands between two newlines.
  const { stdout } = await runGit(["cat-file", "--batch="], { input: blobs.map(({ hash }) => `${hash}\n`).join("") });
  let end = 0;
  return blobs.map((blob) => {
    const start = end + 1;
    end = start + blob.bytes + 1;
    return [blob, stdout.subarray(start, end - 1)];
  });
}
