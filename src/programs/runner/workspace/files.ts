import { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { extract } from "tar-stream";
import { tarOf } from "../../../base/archive.js";
import { SandboxError } from "../../../base/errors.js";
import { runTool } from "../process/tool.js";
import { isAbsent } from "./stamps.js";

export type File = { path: string; content: Buffer | string; executable?: boolean };

/** The regular files at or below a path of the workspace. Where nothing is there, there are none. */
export async function readFiles(path: string): Promise<Map<string, Buffer>> {
  if (isAbsent(path)) return new Map();
  const namesFromInput = ["--verbatim-files-from", "--null", "-T-"];
  const argv = ["tar", "--create", "--ignore-failed-read", "--hard-dereference", ...namesFromInput];
  const { stdout, cut } = await runTool(argv, { input: `${path}\0`, accept: [0, 1] });
  if (cut) throw new SandboxError(`${path} is too large to read`);
  const entries = extract();
  entries.end(stdout);
  const files = new Map<string, Buffer>();
  for await (const entry of entries) {
    const content = await buffer(Readable.from(entry));
    if (entry.header.type === "file") files.set(entry.header.name, content);
  }
  return files;
}

/** Replaces whatever has each name, a link or a pipe too. */
export async function writeFiles(files: File[]): Promise<void> {
  if (files.length === 0) return;
  const entries = files.map(({ path, content, executable }) => ({
    name: path,
    content,
    mode: executable ? 0o755 : 0o644,
  }));
  await runTool(["tar", "--extract", "--touch"], { input: await tarOf(entries) });
}

export function writeFile(path: string, content: string): Promise<void> {
  return writeFiles([{ path, content }]);
}

export async function removeFiles(paths: string[]): Promise<void> {
  if (paths.length === 0) return;
  await runTool(["xargs", "-0", "rm", "-f", "--"], { input: paths.join("\0") });
}
