import { createInterface } from "node:readline";
import { addAbortSignal, Readable } from "node:stream";
import { wholeLines } from "../../base/lines.js";
import { copyOut } from "../../engines/docker/client/archive.js";
import { withState } from "../../engines/docker/reader.js";
import { parseEvent, type RunEvent } from "../../run/events.js";
import { journalFile, transcriptFile } from "../../wire/paths.js";
import { nothingSchema, openRunner } from "./agent/runner.js";
import type { Sandbox } from "./sandbox.js";

/** False if there is no such file. */
async function readFile(sandbox: Sandbox, path: string, read: (content: AsyncIterable<Buffer>) => Promise<void>) {
  let found = false;
  await withState(sandbox, async (container) => {
    for await (const { content } of copyOut(sandbox.engine, container, path)) {
      found = true;
      await read(content);
    }
  });
  return found;
}

/** Hands over a run's events so far. Works on a stopped sandbox. False if there is no such run. */
export function readJournal(sandbox: Sandbox, run: number, onEvent: (event: RunEvent) => unknown): Promise<boolean> {
  return readFile(sandbox, journalFile(run), async (content) => {
    for await (const line of wholeLines(content)) await onEvent(parseEvent(line));
  });
}

/** Hands over the lines that one agent process printed. False if there is no such call. */
export function readTranscript(sandbox: Sandbox, run: number, call: number, onLine: (line: string) => unknown) {
  return readFile(sandbox, transcriptFile(run, call), async (content) => {
    for await (const line of createInterface({ input: Readable.from(content), crlfDelay: Infinity }))
      await onLine(line);
  });
}

/** A run's events from the first, as they come, until it is over or the container dies. */
export async function* liveJournal(sandbox: Sandbox, run: number, signal?: AbortSignal): AsyncGenerator<RunEvent> {
  const { exec } = await openRunner(sandbox, { ask: "follow", run }, nothingSchema);
  try {
    for await (const line of wholeLines(signal ? addAbortSignal(signal, exec.stdout) : exec.stdout)) {
      yield parseEvent(line);
    }
  } finally {
    exec.detach();
  }
}

/** Returns when the run is over, however it ends. */
export async function awaitRun(sandbox: Sandbox, run: number, signal?: AbortSignal): Promise<void> {
  for await (const _ of liveJournal(sandbox, run, signal));
}

/** Where to join a run that may have gone on for hours: the `seq` at which its latest iteration began. */
export async function currentStretch(sandbox: Sandbox, { run, since }: { run: number; since: number }) {
  let start = since;
  await readJournal(sandbox, run, ({ type, seq }) => {
    if (type === "iteration.started") start = Math.max(start, seq);
  });
  return start;
}
