import {
  createReadStream,
  createWriteStream,
  existsSync,
  readdirSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { pipeline } from "node:stream/promises";
import { sum } from "../../../base/collections.js";
import { clip, size } from "../../../base/format.js";
import { wholeLines } from "../../../base/lines.js";
import { parseEvent, type RunEvent } from "../../../run/events.js";
import { isOutOfSpace } from "../monitor/disk.js";

const MOST_BYTES = 128 * 2 ** 20;
const TEXT_LENGTH = 1_000;

/** The numbered runs that have a journal, oldest first. */
export function runNumbers(runs: string): number[] {
  const numbers = existsSync(runs) ? readdirSync(runs).map(Number) : [];
  return numbers.filter((run) => run > 0 && existsSync(`${runs}/${run}/journal.jsonl`)).sort((a, b) => a - b);
}

/**
 * Removes the agents' messages and tool calls from the oldest journals, until the unshortened ones fit the limit. Each
 * task's result stays, since a later run builds on it. The last run's journal is never shortened.
 */
export async function shortenOldJournals(runs: string, most = MOST_BYTES): Promise<void> {
  const whole = runNumbers(runs)
    .map((run) => ({ file: `${runs}/${run}/journal.jsonl`, mark: `${runs}/${run}/shortened` }))
    .filter(({ mark }) => !existsSync(mark))
    .map((journal) => ({ ...journal, bytes: statSync(journal.file).size }));
  let excess = sum(whole.map(({ bytes }) => bytes)) - most;
  for (const { file, mark, bytes } of whole.slice(0, -1)) {
    if (excess <= 0) return;
    try {
      await pipeline(shortened(file, most), createWriteStream(`${file}.new`, { flush: true }));
      renameSync(`${file}.new`, file);
      writeFileSync(mark, "");
    } catch (error) {
      rmSync(`${file}.new`, { force: true });
      // Tidying up must not keep a run from starting.
      if (isOutOfSpace(error)) return;
      throw error;
    }
    excess -= bytes;
  }
}

async function* shortened(file: string, most: number): AsyncGenerator<string> {
  let hasNotice = false;
  for await (const line of wholeLines(createReadStream(file))) {
    const event = parseEvent(line);
    if (event.type !== "agent.text" && event.type !== "agent.tool") {
      const short = clipped(event);
      yield `${short ? JSON.stringify(short) : line}\n`;
    } else if (!hasNotice) {
      hasNotice = true;
      const { v, seq, time } = event;
      const text = `the agents' messages were cut from this run's log: a sandbox keeps the latest ${size(most)} of logs whole`;
      yield `${JSON.stringify({ v, seq, time, type: "notice", level: "info", text } satisfies RunEvent)}\n`;
    }
  }
}

function clipped(event: RunEvent): RunEvent | undefined {
  if (event.type === "agent.started") return { ...event, prompt: clip(event.prompt, TEXT_LENGTH) };
  if (event.type !== "agent.finished") return undefined;
  return { ...event, result: { ...event.result, message: clip(event.result.message, TEXT_LENGTH) } };
}
