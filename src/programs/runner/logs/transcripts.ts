import { closeSync, openSync, readdirSync, statSync, writeFileSync } from "node:fs";
import { sum } from "../../../base/collections.js";
import { size } from "../../../base/format.js";
import { STATE } from "../../../wire/paths.js";
import { fitsOnDisk } from "../monitor/disk.js";
import { runNumbers } from "./old-journals.js";

export type TranscriptLimits = { head: number; tail: number; total: number };
export type Transcript = { add(chunk: Buffer): void; close(stderr: string): void };

const LIMITS: TranscriptLimits = { head: 15 * 2 ** 20, tail: 2 ** 20, total: 256 * 2 ** 20 };

/** The files that hold all that each agent printed, within a limit for each and one for all. */
export class Transcripts {
  /** The transcripts on disk, oldest first. */
  private files: { path: string; bytes: number }[] | undefined;
  private readonly note: string;

  constructor(
    private readonly runs: string,
    private readonly limits = LIMITS,
  ) {
    this.note = `[… removed: a sandbox keeps the latest ${size(limits.total)} of transcripts …]\n`;
  }

  open(path: string): Transcript {
    this.files ??= this.onDisk();
    const { files } = this;
    const { head, tail } = this.limits;
    const fd = openSync(path, "w");
    // The run ends by itself when the disk is full, and the transcript ends there too.
    const write = (content: Buffer | string) => fitsOnDisk(() => writeFileSync(fd, content));
    let received = 0;
    let ring: Buffer | undefined;
    return {
      add(chunk) {
        const room = Math.max(0, head - received);
        if (room > 0) write(chunk.subarray(0, room));
        // Output beyond the head goes into a ring buffer, which keeps only the tail.
        for (let from = room; from < chunk.length; ) {
          ring ??= Buffer.alloc(tail);
          from += chunk.copy(ring, (received + from - head) % tail, from);
        }
        received += chunk.length;
      },
      close: (stderr) => {
        if (ring) write(readRing(ring, received - head));
        if (stderr) write(`\n[stderr]\n${stderr}\n`);
        closeSync(fd);
        // Run 0 is replaced as a whole by the next.
        if (!path.startsWith(`${this.runs}/0/`)) files.push({ path, bytes: statSync(path).size });
        this.evictOldest(files);
      },
    };
  }

  private evictOldest(files: { path: string; bytes: number }[]): void {
    let excess = sum(files.map(({ bytes }) => bytes)) - this.limits.total;
    for (let oldest = files[0]; oldest && excess > 0; oldest = files[0]) {
      const { path, bytes } = oldest;
      fitsOnDisk(() => writeFileSync(path, this.note));
      excess -= bytes;
      files.shift();
    }
  }

  private onDisk(): { path: string; bytes: number }[] {
    const ofRun = (run: number) =>
      readdirSync(`${this.runs}/${run}`)
        .flatMap((name) => /^transcript-(\d+)\.txt$/.exec(name)?.[1] ?? [])
        .sort((a, b) => Number(a) - Number(b))
        .map((call) => `${this.runs}/${run}/transcript-${call}.txt`);
    return runNumbers(this.runs)
      .flatMap(ofRun)
      .map((path) => ({ path, bytes: statSync(path).size }))
      .filter(({ bytes }) => bytes !== Buffer.byteLength(this.note));
  }
}

export const transcripts = new Transcripts(`${STATE}/runs`);

function readRing(ring: Buffer, written: number): Buffer {
  if (written <= ring.length) return ring.subarray(0, written);
  const oldest = written % ring.length;
  const mark = Buffer.from(`\n[… ${written - ring.length} bytes cut …]\n`);
  return Buffer.concat([mark, ring.subarray(oldest), ring.subarray(0, oldest)]);
}
