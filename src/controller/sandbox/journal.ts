import { createInterface } from "node:readline";
import { addAbortSignal, type Readable } from "node:stream";
import { wholeLines } from "../../base/lines.js";
import { parseEvent, type RunEvent } from "../../run/events.js";
import type { ActiveRun } from "../../wire/replies.js";
import type { Download } from "../runner-client/client.js";
import type { BasicSandbox } from "./sandbox.js";

/** Has `read` take a file that the runner sends. False if there is no such file. */
async function readDownload(
  download: Download<{ found: boolean }> | undefined,
  read: (content: Readable) => Promise<unknown>,
): Promise<boolean> {
  try {
    if (!download?.reply.found) return false;
    await read(download.body);
    await download.finish();
    return true;
  } finally {
    download?.close();
  }
}

/** Hands over a run's events so far. It works on a stopped sandbox. False if there is no such run. */
export async function readJournal(
  sandbox: BasicSandbox,
  run: number,
  onEvent: (event: RunEvent) => unknown,
): Promise<boolean> {
  const runner = await sandbox.anyRunner();
  return readDownload(await runner?.download("journal", { run }), async (content) => {
    for await (const line of wholeLines(content)) await onEvent(parseEvent(line));
  });
}

/** Hands over the lines that one agent process printed. False if there is no such call. */
export async function readTranscript(
  sandbox: BasicSandbox,
  run: number,
  call: number,
  onLine: (line: string) => unknown,
) {
  const runner = await sandbox.anyRunner();
  return readDownload(await runner?.download("transcript", { run, call }), async (input) => {
    for await (const line of createInterface({ input, crlfDelay: Infinity })) await onLine(line);
  });
}

/** A run's events from the first, as they come, until it is over or the connection ends. */
export async function* liveJournal(sandbox: BasicSandbox, run: number, signal?: AbortSignal): AsyncGenerator<RunEvent> {
  const { body, close } = await (await sandbox.runner()).download("follow", { run });
  try {
    for await (const line of wholeLines(signal ? addAbortSignal(signal, body) : body)) yield parseEvent(line);
  } finally {
    close();
  }
}

/** Returns when the run is over, however it ends. */
export async function awaitRun(sandbox: BasicSandbox, run: number, signal?: AbortSignal): Promise<void> {
  for await (const _ of liveJournal(sandbox, run, signal));
}

/** Waits for a job of setup alone, which is run 0. */
export async function awaitSetup(sandbox: BasicSandbox): Promise<void> {
  sandbox.inform("waiting for the setup that is going on");
  await awaitRun(sandbox, 0);
}

/** Where to join a run that may have gone on for hours: at its oldest open iteration, or else at its latest. */
export async function latestIteration(sandbox: BasicSandbox, { run, since }: ActiveRun): Promise<number> {
  let latest = since;
  const open = new Map<number, number>();
  await readJournal(sandbox, run, ({ type, seq, worker = 1 }) => {
    if (type === "iteration.finished") open.delete(worker);
    if (type !== "iteration.started") return;
    open.set(worker, seq);
    latest = seq;
  });
  return Math.max(since, Math.min(latest, ...open.values()));
}
