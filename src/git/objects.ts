import { type GitFolder, git, gitBytes, gitRecords } from "./git.js";

// Trees and blobs as they are stored: no filter, no attribute and no working tree plays a part.

export const MODE = { file: "100644", executable: "100755", link: "120000", submodule: "160000" } as const;

export type Entry = { mode: string; id: string };
export type Difference = { path: string; before?: Entry; after?: Entry };

const MAX_READ_BYTES = 256 * 1024 * 1024;

export async function diffTrees(folder: GitFolder, from: string, to: string): Promise<Difference[]> {
  const args = ["diff-tree", "-r", "-z", "--no-renames", "--ignore-submodules=none", from, to, "--"];
  const listed = await git(folder, args);
  const entry = (mode = "", id = "") => (/^0+$/.test(mode) ? undefined : { mode, id });
  return [...listed.matchAll(/:(\d+) (\d+) (\w+) (\w+) \w+\0([^\0]+)\0/g)].map(
    ([, oldMode, newMode, oldId, newId, path = ""]) => ({
      path,
      before: entry(oldMode, oldId),
      after: entry(newMode, newId),
    }),
  );
}

/** The files of a commit or tree, by path: all of them, or those at and below some paths. */
export async function entriesOf(folder: GitFolder, tree: string, ...paths: string[]): Promise<Map<string, Entry>> {
  const records = await gitRecords(folder, ["--literal-pathspecs", "ls-tree", "-r", "-z", tree, "--", ...paths]);
  return new Map(
    records.map((record) => {
      const [, mode = "", id = "", path = ""] = /^(\d+) \w+ (\w+)\t(.*)$/s.exec(record) ?? [];
      return [path, { mode, id }];
    }),
  );
}

/** Reads the entries' blobs, by id, leaving out any of more than `maxBytes` and any that would not fit in memory. */
export async function readBlobs(folder: GitFolder, entries: Entry[], maxBytes: number) {
  const ids = entries.map(({ id }) => id);
  const blobs = new Map<string, Buffer>();
  if (ids.length === 0) return blobs;
  const listed = await git(folder, ["cat-file", "--batch-check"], { input: `${[...new Set(ids)].join("\n")}\n` });
  let total = 0;
  const wanted = [...listed.matchAll(/^(\w+) blob (\d+)$/gm)]
    .map(([, id = "", size]) => ({ id, size: Number(size) }))
    .filter(({ size }) => {
      if (size > maxBytes || total + size > MAX_READ_BYTES) return false;
      total += size;
      return true;
    });
  const input = wanted.map(({ id }) => `${id}\n`).join("");
  const output = await gitBytes(folder, ["cat-file", "--batch=%(objectname)"], input);
  let start = 0;
  for (const { id, size } of wanted) {
    start += id.length + 1;
    blobs.set(id, output.subarray(start, start + size));
    start += size + 1;
  }
  return blobs;
}
