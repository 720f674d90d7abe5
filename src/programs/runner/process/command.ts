import { StringDecoder } from "node:string_decoder";
import { duration } from "../../../base/format.js";
import { lineSplitter } from "../../../base/lines.js";
import { failureReader } from "../../../run/checks/excerpt.js";
import { clock } from "../clock.js";
import { DiskFull, ranOutOfDisk } from "../monitor/disk.js";
import { watchLimits } from "../monitor/resource-limits.js";
import { describeExit, launch } from "./spawn.js";

export type CommandResult = { ok: boolean; ms: number; output: string; why: string; timedOut: boolean };

type Command = {
  argv: string[];
  /** Defaults, which the project's `env:` overrides. */
  env?: Record<string, string>;
  timeout: number;
  signal: AbortSignal;
  /** Setup may leave a server running. */
  mayLinger?: boolean;
};

const HEAD_LENGTH = 3_000;
const TAIL_LENGTH = 9_000;
const FAILURES_LENGTH = 4_000;
const LINE_BYTES = 400;
/** Reading every line of a flood would slow the command down. */
const MOST_EXAMINED_LINES = 500_000;

/** Runs a check or a setup step as `agent`, with nothing on stdin. Keeps both ends of its output, and its first failures. */
export async function runCommand({ argv, env, timeout, signal, mayLinger }: Command): Promise<CommandResult> {
  signal.throwIfAborted();
  const started = clock.awake();
  const resources = watchLimits();
  const output = headAndTail(HEAD_LENGTH, TAIL_LENGTH);
  const failures = failuresIn(FAILURES_LENGTH);
  const child = await launch({
    argv,
    env,
    stdout(chunk) {
      output.add(chunk);
      failures.add(chunk);
    },
  });

  let timedOut = false;
  const kill = () => child.signal("SIGKILL");
  const guard = setInterval(() => {
    timedOut = clock.awake() - started >= timeout;
    if (timedOut || resources.isRunaway()) kill();
  }, 250);
  signal.addEventListener("abort", kill);
  if (signal.aborted) kill();
  const exit = await child.exited;
  clearInterval(guard);
  signal.removeEventListener("abort", kill);
  if (!mayLinger || exit.signal) await child.sweep();
  await child.drain();
  if (exit.code !== 0 && ranOutOfDisk()) throw new DiskFull();
  signal.throwIfAborted();

  const why = timedOut ? `it did not end within ${duration(timeout)}` : (resources.cause() ?? describeExit(exit));
  return {
    ok: exit.code === 0,
    ms: Math.round(clock.awake() - started),
    output: output.text(exit.code === 0 ? [] : failures.lines),
    why,
    timedOut,
  };
}

/** Collects the lines that name the first failing tests and say why they failed, up to about `length` characters. */
export function failuresIn(length: number): { add(chunk: Buffer): void; lines: string[] } {
  const splitter = lineSplitter(LINE_BYTES);
  const read = failureReader();
  const lines: string[] = [];
  let room = length;
  let examined = 0;
  return {
    add(chunk) {
      if (room <= 0 || examined >= MOST_EXAMINED_LINES) return;
      for (const line of splitter.push(chunk)) {
        examined += 1;
        if (room <= 0 || !read(line)) continue;
        lines.push(line);
        room -= line.length;
      }
    },
    lines,
  };
}

/** Collects output in bounded memory. The `wanted` lines that fell between the two ends are put back there. */
export function headAndTail(headLength: number, tailLength: number) {
  const decoder = new StringDecoder();
  let head = "";
  let tail = "";
  let cut = 0;
  return {
    add(chunk: Buffer) {
      const text = decoder.write(chunk);
      const room = headLength - head.length;
      head += text.slice(0, room);
      tail += text.slice(room);
      cut += Math.max(0, tail.length - tailLength);
      tail = tail.slice(-tailLength);
    },
    text(wanted: string[] = []) {
      if (!cut) return `${head}${tail}`.trimEnd();
      const isLost = wanted.some((line) => !head.includes(line) && !tail.includes(line));
      const middle = isLost
        ? `[… ${cut} characters cut. The first failures were: …]\n${wanted.join("\n")}\n[…]`
        : `[… ${cut} characters cut …]`;
      return `${head}\n${middle}\n${tail}`.trimEnd();
    },
  };
}
