import { posix } from "node:path";
import picomatch from "picomatch";
import { sum } from "../base/collections.js";
import { UsageError } from "../base/errors.js";
import { size } from "../base/format.js";
import type { Repository } from "../git/repository.js";
import type { SentFile } from "../wire/spec.js";
import { type Located, locate, readLocated } from "./paths.js";
import { pathsBelow } from "./walk.js";

export const MAX_CARRY_BYTES = 32 * 2 ** 20;
const MAX_CARRY_FILES = 10_000;
const DEPENDENCY_FOLDERS = ["node_modules", "vendor"];

/** The files that one item of `carry:` stands for: a file, a folder or a glob. */
export async function carriedBy(repository: Repository, item: string): Promise<Located[]> {
  const named = await locate(repository, item, "carry");
  if (named && !named.isFolder) return [named];
  const paths = named ? await pathsBelow(repository.root, named.path) : await matching(repository, item);
  if (paths.length > MAX_CARRY_FILES) throw tooMuch(`${JSON.stringify(item)} is more than ${MAX_CARRY_FILES} files`);
  const found = await Promise.all(paths.map((path) => locate(repository, path, "carry")));
  return found.flatMap((file) => (file && !file.isFolder ? file : []));
}

async function matching(repository: Repository, item: string): Promise<string[]> {
  const { base, glob, isGlob, negated } = picomatch.scan(item, { unescape: true });
  if (negated) throw new UsageError(`carry: ${JSON.stringify(item)}: a glob cannot be negated here`);
  const folder = isGlob ? await locate(repository, base || ".", "carry") : undefined;
  if (!folder?.isFolder) return [];
  const paths = await pathsBelow(repository.root, folder.path, {
    depth: glob.includes("**") ? undefined : glob.split("/").length,
    enters: (name) => !DEPENDENCY_FOLDERS.includes(name) || glob.includes(name),
  });
  const matches = picomatch(glob, { dot: true });
  return paths.filter((path) => matches(posix.relative(folder.path, path)));
}

export async function readCarried(repository: Repository, located: Located[]): Promise<SentFile[]> {
  const files = [...new Map(located.map((file) => [file.path, file])).values()];
  if (sum(files.map((file) => file.size)) > MAX_CARRY_BYTES) {
    const [largest] = files.toSorted((a, b) => b.size - a.size);
    throw tooMuch(`the files come to more than ${size(MAX_CARRY_BYTES)}, and the largest is ${largest?.path}`);
  }
  const sent: SentFile[] = [];
  // One at a time, to stay below the limit on open files.
  for (const file of files) {
    const bytes = await readLocated(repository, file, MAX_CARRY_BYTES);
    sent.push({ path: file.path, base64: bytes.toString("base64"), executable: file.executable });
  }
  return sent;
}

function tooMuch(problem: string): UsageError {
  return new UsageError(`carry: ${problem}`, { remedy: "Carry less: commit the rest, or fetch it in `setup:`." });
}
