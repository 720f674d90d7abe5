import { finished } from "node:stream/promises";
import { Command } from "commander";
import { messageOf, UsageError } from "../../../base/errors.js";
import type { Target } from "../../../controller/api/results.js";
import { examples, targetOf } from "../command.js";
import { showProgress } from "../terminal.js";

export const shellCommand = new Command("shell")
  .description("Open a terminal in the sandbox, as the agent, in /workspace.")
  .argument("[NAME]", "the sandbox (default: the only one)")
  .addHelpText("after", examples("sandbox shell billing"))
  .action(async (argument: string | undefined, _: unknown, command: Command) => {
    process.exitCode = await attach(targetOf(command, argument), ["bash"]);
  });

export const execCommand = new Command("exec")
  .description("Run one command in the sandbox, as the agent, and pass on its exit status.")
  .usage("[options] [NAME] -- COMMAND [ARGUMENT...]")
  .argument("[NAME]", "the sandbox (default: the only one)")
  .argument("[COMMAND...]", "the command, after --")
  .addHelpText("after", examples("sandbox exec -- git log --oneline", "sandbox exec billing -- php artisan test"))
  .action(async (_name: unknown, _words: unknown, _options: unknown, command: Command) => {
    // Commander drops the "--", and so would take the command's first word for NAME.
    const argv = process.argv.includes("--") ? process.argv.slice(process.argv.indexOf("--") + 1) : [];
    const names = command.args.slice(0, command.args.length - argv.length);
    if (argv.length === 0 || names.length > 1) {
      throw new UsageError("exec takes its command after --", { remedy: "For example: sandbox exec -- ls -l" });
    }
    process.exitCode = await attach(targetOf(command, names[0]), argv);
  });

/** Runs a command in the sandbox on this process's own input and outputs. Gives its exit status. */
async function attach(target: Target, argv: string[]): Promise<number> {
  const { stdin, stdout, stderr, env } = process;
  const isTerminal = stdin.isTTY && stdout.isTTY;
  const size = () => ({ rows: stdout.rows, columns: stdout.columns });
  const api = await import("../../../controller/api/sandbox.js");
  const exec = await api.exec(target, argv, isTerminal ? { ...size(), type: terminalType(env.TERM) } : undefined);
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
