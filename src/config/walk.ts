import { readdir } from "node:fs/promises";
import { basename, join, posix } from "node:path";
import { fdir } from "fdir";
import { hasCode, UsageError } from "../base/errors.js";

const MOST_ENTRIES = 200_000;

type Filter = { depth?: number; enters?: (name: string) => boolean };

/** The files and links below a folder, in order, by their paths from `root`. Links and .git are not entered. */
export async function pathsBelow(root: string, folder: string, filter: Filter = {}): Promise<string[]> {
  const { depth = Number.POSITIVE_INFINITY, enters = () => true } = filter;
  const isGit = (name: string) => name.toLowerCase() === ".git";
  const paths = await new fdir({ relativePaths: true, suppressErrors: false })
    .withMaxDepth(depth - 1)
    .withMaxFiles(MOST_ENTRIES + 1)
    .exclude((name) => isGit(name) || !enters(name))
    .filter((path) => !isGit(basename(path)))
    .crawl(join(root, folder))
    .withPromise();
  if (paths.length > MOST_ENTRIES) {
    throw new UsageError(`there are more than ${MOST_ENTRIES} files below ${folder}`, {
      remedy: "Name a smaller folder.",
    });
  }
  return paths.map((path) => posix.join(folder, path)).sort();
}

/** Those of the paths that exist, each in every letter case that the disk has it in, its own first. */
export async function inAnyCase(root: string, paths: string[]): Promise<string[]> {
  const listings = new Map<string, Promise<string[]>>();
  const namesIn = (folder: string) => {
    const names = listings.get(folder) ?? readdir(join(root, folder)).catch(unlisted);
    listings.set(folder, names);
    return names;
  };
  const spellings = async (folder: string, [name, ...rest]: string[]): Promise<string[]> => {
    if (name === undefined) return [folder];
    const found = (await namesIn(folder)).filter((other) => other.toLowerCase() === name.toLowerCase());
    found.sort((a, b) => Number(b === name) - Number(a === name));
    return (await Promise.all(found.map((other) => spellings(posix.join(folder, other), rest)))).flat();
  };
  return (await Promise.all(paths.map((path) => spellings(".", path.split("/"))))).flat();
}

function unlisted(error: unknown): string[] {
  if (hasCode(error, "ENOENT", "ENOTDIR", "EACCES", "ELOOP")) return [];
  throw error;
}
