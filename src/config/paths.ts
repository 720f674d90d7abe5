import { readFile, realpath, stat } from "node:fs/promises";
import { dirname, isAbsolute, join, relative, resolve, sep } from "node:path";
import { ifPresent, messageOf, UsageError } from "../base/errors.js";
import { size } from "../base/format.js";
import type { Repository, WorkTree } from "../git/repository.js";

/** Something that exists in the repository. Both paths are relative to its root, with forward slashes. */
export type Located = {
  path: string;
  /** Where it is once links are followed. */
  real: string;
  isFolder: boolean;
  size: number;
  executable: boolean;
};

/** A folder that no path may leave. */
export type Tree = WorkTree;

export function relativeTo(folder: string, path: string): string {
  return relative(folder, path).replaceAll(sep, "/") || ".";
}

function isBelow(folder: string, path: string): boolean {
  const way = relativeTo(folder, path);
  return way !== ".." && !way.startsWith("../") && !isAbsolute(way);
}

function confine({ root, gitDir }: Tree, absolute: string, what: string): string {
  if (!isBelow(root, absolute)) {
    throw new UsageError(`${what} leads outside the repository`, { remedy: `Keep the file itself below ${root}.` });
  }
  const path = relativeTo(root, absolute);
  if (/(^|\/)\.git(\/|$)/i.test(path) || (isBelow(root, gitDir) && isBelow(gitDir, absolute))) {
    throw new UsageError(`${what} leads into a git directory`, { remedy: "Name a file of the working tree." });
  }
  return path;
}

/** Finds what the setting `key` names. It is refused if it, or a link on the way, leaves the working tree. */
export async function locate(repository: Tree, given: string, key: string): Promise<Located | undefined> {
  const what = `${key}: ${JSON.stringify(given)}`;
  const absolute = resolve(repository.root, given);
  const path = confine(repository, absolute, what);
  const target = await ifPresent(realpath(absolute)).catch((cause) => {
    throw new UsageError(`${what} cannot be read`, { cause, detail: messageOf(cause) });
  });
  if (!target) return undefined;
  const real = confine(repository, target, what);
  const found = await stat(target);
  if (!found.isFile() && !found.isDirectory()) throw new UsageError(`${what} is neither a file nor a folder`);
  return { path, real, isFolder: found.isDirectory(), size: found.size, executable: (found.mode & 0o100) !== 0 };
}

export async function locateFile(repository: Repository, given: string, key: string): Promise<Located> {
  const found = await locate(repository, given, key);
  if (found && !found.isFolder) return found;
  throw new UsageError(`${key}: ${JSON.stringify(given)} ${found ? "is a folder, not a file" : "does not exist"}`, {
    remedy: `Paths in sandbox.yaml start from ${repository.root}, and those in flags from the current folder.`,
  });
}

/** Where to write a file that may not exist yet, held to the same rule. */
export async function placeFor(repository: Repository, path: string, key: string): Promise<string> {
  const found = await locate(repository, path, key);
  if (found) return join(repository.root, found.real);
  return join(await placeFor(repository, dirname(path), key), relative(dirname(path), path));
}

export async function readLocated({ root }: Tree, file: Located, mostBytes: number): Promise<Buffer> {
  if (file.size > mostBytes) throw new UsageError(`${file.path} is larger than ${size(mostBytes)}`);
  return readFile(join(root, file.real)).catch((cause) => {
    throw new UsageError(`cannot read ${file.path}`, { cause, detail: messageOf(cause) });
  });
}
