import { StringDecoder } from "node:string_decoder";
import { duration } from "../../protocol/text.js";
import { DiskFull, ranOutOfDisk } from "../disk.js";
import { watchLimits } from "./exhaustion.js";
import { describeExit, launch } from "./spawn.js";

export type CommandResult = { ok: boolean; ms: number; output: string; why: string };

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

/** Runs a check or a setup step as `agent`, with nothing on stdin. Keeps both ends of its output. */
export async function runCommand({ argv, env, timeout, signal, mayLinger }: Command): Promise<CommandResult> {
  signal.throwIfAborted();
  const started = Date.now();
  const resources = watchLimits();
  const output = bothEnds(HEAD_LENGTH, TAIL_LENGTH);
  const child = await launch({ argv, env, stdout: output.add });

  let timedOut = false;
  const kill = () => child.signal("SIGKILL");
  const timer = setTimeout(() => {
    timedOut = true;
    kill();
  }, timeout);
  const guard = setInterval(() => resources.isRunaway() && kill(), 250);
  signal.addEventListener("abort", kill);
  if (signal.aborted) kill();
  const exit = await child.exited;
  clearTimeout(timer);
  clearInterval(guard);
  signal.removeEventListener("abort", kill);
  if (!mayLinger || exit.signal) await child.sweep();
  await child.drain();
  if (exit.code !== 0 && ranOutOfDisk()) throw new DiskFull();
  signal.throwIfAborted();

  const why = timedOut ? `it did not end within ${duration(timeout)}` : (resources.cause() ?? describeExit(exit));
  return { ok: exit.code === 0, ms: Date.now() - started, output: output.text(), why };
}

/** Collects output in bounded memory. */
export function bothEnds(headLength: number, tailLength: number): { add(chunk: Buffer): void; text(): string } {
  const decoder = new StringDecoder();
  let head = "";
  let tail = "";
  let cut = 0;
  return {
    add(chunk) {
      const text = decoder.write(chunk);
      const room = headLength - head.length;
      head += text.slice(0, room);
      tail += text.slice(room);
      cut += Math.max(0, tail.length - tailLength);
      tail = tail.slice(-tailLength);
    },
    text: () => `${head}${cut ? `\n[… ${cut} characters cut …]\n` : ""}${tail}`.trimEnd(),
  };
}
