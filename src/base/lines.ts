import type { Readable } from "node:stream";

const NEWLINE = 10;

/** Cuts chunks into whole lines, keeping characters whole. Of a line over `maxBytes`, the start is kept. */
export function lineSplitter(maxBytes: number): { push(chunk: Buffer): string[]; rest(): string } {
  // This is one buffer, because a list of pieces that arrive byte by byte would take many times their size.
  let begun = Buffer.alloc(0);
  let size = 0;
  const keep = (part: Buffer) => {
    const needed = Math.min(size + part.length, maxBytes);
    if (needed > begun.length) {
      // Large steps leave little garbage, and pages take no memory until they are written.
      const larger = Buffer.allocUnsafe(Math.min(Math.max(needed, 8 * size), maxBytes));
      begun.copy(larger, 0, 0, size);
      begun = larger;
    }
    size += part.copy(begun, size);
  };
  const rest = () => {
    const line = begun.toString("utf8", 0, size);
    begun = Buffer.alloc(0);
    size = 0;
    return line;
  };
  const push = (chunk: Buffer) => {
    const lines: string[] = [];
    let start = 0;
    for (let end = chunk.indexOf(NEWLINE); end >= 0; end = chunk.indexOf(NEWLINE, start)) {
      if (size === 0) lines.push(chunk.toString("utf8", start, Math.min(end, start + maxBytes)));
      else {
        keep(chunk.subarray(start, end));
        lines.push(rest());
      }
      start = end + 1;
    }
    if (start < chunk.length) keep(chunk.subarray(start));
    return lines;
  };
  return { push, rest };
}

/** This is longer than any line that our own programs write. */
const MAX_LINE_BYTES = 256 * 2 ** 20;

/** The complete lines of a stream. A torn last line is left out. */
export async function* wholeLines(chunks: AsyncIterable<Buffer>): AsyncGenerator<string> {
  const splitter = lineSplitter(MAX_LINE_BYTES);
  for await (const chunk of chunks) yield* splitter.push(chunk);
}

/** Takes the first line off a stream, and leaves what follows in it. Returns undefined if the stream ends first. */
export function firstLine(stream: Readable): Promise<string | undefined> {
  return new Promise((resolve) => {
    const splitter = lineSplitter(MAX_LINE_BYTES);
    const finish = (line?: string) => {
      stream.off("data", onData).off("end", finish).off("close", onClose);
      resolve(line);
    };
    const onClose = () => finish();
    const onData = (chunk: Buffer) => {
      const end = chunk.indexOf(NEWLINE) + 1;
      const [line] = splitter.push(end > 0 ? chunk.subarray(0, end) : chunk);
      if (line === undefined) return;
      stream.pause();
      finish(line);
      if (end < chunk.length) stream.unshift(chunk.subarray(end));
    };
    stream.on("data", onData).on("end", finish).on("close", onClose).resume();
  });
}
