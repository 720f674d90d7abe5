import type { Dirent } from "node:fs";
import { readdir, readFile } from "node:fs/promises";
import { join, relative, sep } from "node:path";
import { parse } from "yaml";
import * as z from "zod";
import { messageOf, UsageError } from "../base/errors.js";

export type FileToCopy = { name: string; content: Buffer | string; mode: number };

export async function readYaml<T>(path: string, schema: z.ZodType<T>): Promise<T> {
  return parseYaml(path, await readFile(path, "utf8"), schema);
}

export function parseYaml<T>(path: string, text: string, schema: z.ZodType<T>): T {
  try {
    return schema.parse(parse(text) ?? {});
  } catch (cause) {
    const detail = cause instanceof z.ZodError ? z.prettifyError(cause) : messageOf(cause);
    throw new UsageError(`cannot read ${path}`, { cause, detail });
  }
}

/** Modes on disk depend on the umask and on the installer, and would change the hash. So the content decides. */
export function contextFile(name: string, content: Buffer | string): FileToCopy {
  return { name, content, mode: content.slice(0, 2).toString() === "#!" ? 0o755 : 0o644 };
}

/** Finder leaves a .DS_Store in each folder that it shows. */
export function isLayerFile(entry: Dirent): boolean {
  return !entry.isDirectory() && entry.name !== ".DS_Store";
}

/** Every file below a folder, named by the prefix and its path from there. */
export async function readTree(folder: string, prefix = ""): Promise<FileToCopy[]> {
  const entries = await readdir(folder, { recursive: true, withFileTypes: true });
  const paths = entries.filter(isLayerFile).map((entry) => join(entry.parentPath, entry.name));
  return Promise.all(
    paths.map(async (path) => contextFile(prefix + relative(folder, path).replaceAll(sep, "/"), await readFile(path))),
  );
}
