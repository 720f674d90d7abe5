import { PassThrough, type Readable } from "node:stream";

const HEADER_BYTES = 8;
const STDERR = 2;

/**
 * Splits the engine's multiplexed stream into its two outputs. Unlike dockerode's `demuxStream`, it holds the source
 * back while a reader is slow. A broken connection ends both; the caller learns of it by the exit code.
 */
export function splitFrames(source: Readable): { stdout: Readable; stderr: Readable } {
  const stdout = new PassThrough();
  const stderr = new PassThrough();
  const full = new Set<PassThrough>();
  let header = Buffer.alloc(0);
  let target = stdout;
  let owed = 0;

  source.on("data", (chunk: Buffer) => {
    for (let rest = chunk; rest.length > 0; ) {
      const part = rest.subarray(0, owed > 0 ? owed : HEADER_BYTES - header.length);
      rest = rest.subarray(part.length);
      if (owed > 0) {
        owed -= part.length;
        if (!target.destroyed && !target.write(part)) full.add(target);
        continue;
      }
      header = Buffer.concat([header, part]);
      if (header.length < HEADER_BYTES) continue;
      target = header[0] === STDERR ? stderr : stdout;
      owed = header.readUInt32BE(4);
      header = Buffer.alloc(0);
    }
    if (full.size > 0) source.pause();
  });

  for (const output of [stdout, stderr]) {
    const release = () => full.delete(output) && full.size === 0 && source.resume();
    output.on("drain", release).on("close", release);
    for (const event of ["end", "error", "close"]) source.on(event, () => output.end());
  }
  return { stdout, stderr };
}
