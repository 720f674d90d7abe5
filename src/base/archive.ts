import { createReadStream } from "node:fs";
import { stat } from "node:fs/promises";
import { PassThrough, type Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { type Header, pack } from "tar-stream";
import { messageOf, SandboxError } from "./errors.js";

/** A stream for the runner. `done` rejects if it was cut short. */
export type Upload = { stream: Readable; done: Promise<void> };

/** A file on this machine, and its name in an archive. */
export type Member = { source: string; name: string };

/** An archive of files that are in memory. */
export function tarOf(files: (Partial<Header> & { name: string; content: Buffer | string })[]): Promise<Buffer> {
  const archive = pack();
  for (const { content, ...header } of files) archive.entry(header, content);
  archive.finalize();
  return buffer(archive);
}

/** Reads the files one at a time, at the receiver's pace. */
export function tarStream(members: Member[]): Upload {
  const archive = pack();
  const stream = new PassThrough();
  archive.on("error", (error) => stream.destroy(error)).pipe(stream);
  stream.once("close", () => archive.destroy());
  const write = async () => {
    for (const { source, name } of members) {
      const { size, mode } = await stat(source);
      await pipeline(createReadStream(source), archive.entry({ name, size, mode: mode & 0o100 ? 0o755 : 0o644 }));
    }
    archive.finalize();
  };
  const done = write().catch((cause: unknown) => {
    stream.destroy(new Error(messageOf(cause)));
    throw new SandboxError("cannot read a file that is to go into the sandbox", { cause, detail: messageOf(cause) });
  });
  // The failure is reported through `done`, which is awaited only after sending.
  stream.on("error", () => archive.destroy());
  void Promise.allSettled([done]);
  return { stream, done };
}
