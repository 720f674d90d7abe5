import { finished } from "node:stream/promises";
import { type Command, Option } from "commander";
import { messageOf } from "../../base/errors.js";
import type { Target } from "../../controller/api/results.js";
import { wholeNumber } from "./command.js";
import { showProgress } from "./terminal.js";

export type MemberOptions = { worker?: number; checker?: boolean };

export function withMemberOptions(command: Command): Command {
  const checker = new Option("--checker", "in the checker, to see why a clean check fails").conflicts("worker");
  return command.option("--worker <n>", "in this worker (default: 1)", wholeNumber(1)).addOption(checker);
}

/** Runs a command in the sandbox on this process's own input and outputs. Gives its exit status. */
export async function execInside(
  target: Target,
  { worker = 1, checker }: MemberOptions,
  argv: string[],
): Promise<number> {
  const { stdin, stdout, stderr, env } = process;
  const isTerminal = stdin.isTTY && stdout.isTTY;
  const size = () => ({ rows: stdout.rows, columns: stdout.columns });
  const api = await import("../../controller/api/sandbox.js");
  const terminal = isTerminal ? { ...size(), type: terminalType(env.TERM) } : undefined;
  const exec = await api.exec(target, checker ? "checker" : worker, argv, terminal);
  const resize = () =>
    exec.resize(size()).catch((error: unknown) => {
      showProgress({ type: "warning", text: `cannot resize the terminal: ${messageOf(error)}` });
    });

  try {
    if (isTerminal) {
      stdin.setRawMode(true);
      stdout.on("resize", resize);
      await resize();
    }
    exec.stdout.pipe(stdout, { end: false });
    exec.stderr.pipe(stderr, { end: false });
    stdin.pipe(exec.stdin);
    // However the connection ends, it is the exit status that tells how the command did.
    await Promise.allSettled([exec.stdout, exec.stderr].map((output) => finished(output, { writable: false })));
    return await exec.exitCode();
  } finally {
    if (isTerminal) stdin.setRawMode(false);
    stdout.off("resize", resize);
    stdin.unpipe().destroy();
    exec.detach();
  }
}

/** The image knows the common types, and most newer terminals can act as an xterm. */
function terminalType(own = ""): string {
  return /^(dumb|linux|vt100|(xterm|screen|tmux)(-256color)?)$/.test(own) ? own : "xterm-256color";
}
