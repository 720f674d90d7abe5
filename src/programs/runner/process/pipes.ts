import { execFile } from "node:child_process";
import { once } from "node:events";
import { closeSync, constants, mkdirSync, openSync, rmSync, writeFileSync } from "node:fs";
import { Socket } from "node:net";
import { pipeline } from "node:stream";
import { promisify } from "node:util";
import { STATE } from "../../../wire/paths.js";

// Node's own pipes are sockets, on which a script's `>/dev/stderr` or `</dev/stdin` fails.

const SCRATCH = `${STATE}/scratch`;
/** It takes a process to make named pipes, so they are made many at a time. Each is used once. */
const BATCH = 64;

const unused: string[] = [];
let made = 0;
let making: Promise<void> | undefined;

/** All pipes share this buffer, since a new one for each read makes garbage faster than it is collected. */
const buffer = Buffer.alloc(64 * 1024);

export type Pipe = {
  /** The descriptor of the end that is written to. */
  end: number;
  closed: Promise<unknown>;
  /** From now on, what comes is read and dropped. */
  discard(): void;
};

export async function openPipe(reader: (chunk: Buffer) => void): Promise<Pipe> {
  const path = await unusedPipe();
  const fd = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
  const end = openSync(path, "w");
  rmSync(path);

  let isWanted = true;
  const callback = (length: number) => {
    if (isWanted) reader(buffer.subarray(0, length));
    return true;
  };
  const options = { fd, writable: false, onread: { buffer, callback } };
  const closed = once(new Socket(options).resume(), "close");
  const discard = () => {
    isWanted = false;
  };
  return { end, closed, discard };
}

/** The reading end of a pipe that gets these texts as they come, and is closed after the last. */
export async function openStreamedInput(texts: AsyncIterable<string>): Promise<number> {
  const path = await unusedPipe();
  // A pipe that is opened for reading and writing does not wait for its other end.
  const both = openSync(path, "r+");
  const [fd, end] = [openSync(path, "r"), openSync(path, "w")];
  closeSync(both);
  rmSync(path);
  const writer = new Socket({ fd: end, readable: false });
  // Only a process that has exited stops reading, and its exit says why.
  pipeline(texts, writer, () => writer.destroy());
  return fd;
}

async function unusedPipe(): Promise<string> {
  const path = unused.pop();
  if (path !== undefined) return path;
  // Callers that wait at the same time share one batch.
  making ??= makePipes().finally(() => {
    making = undefined;
  });
  await making;
  return unusedPipe();
}

async function makePipes(): Promise<void> {
  if (made === 0) rmSync(SCRATCH, { recursive: true, force: true });
  mkdirSync(SCRATCH, { recursive: true });
  const paths = Array.from({ length: BATCH }, () => `${SCRATCH}/${made++}`);
  await promisify(execFile)("/usr/bin/mkfifo", ["-m", "666", ...paths]);
  unused.push(...paths);
}

/** A file with no name that holds this text. Call it once a pipe has been opened, which makes the folder. */
export function openInput(text: string): number {
  const path = `${SCRATCH}/input`;
  writeFileSync(path, text);
  const fd = openSync(path, "r");
  rmSync(path);
  return fd;
}
