import type { Command } from "commander";
import { chosenSandbox, examples } from "./command.js";

export function addShell(program: Command): void {
  program
    .command("shell")
    .description("open a terminal in the sandbox, as the agent, in /workspace")
    .argument("[NAME]", "the sandbox (default: the only one)")
    .addHelpText("after", examples("sandbox shell billing"))
    .action(async (argument: string | undefined, _: unknown, command: Command) => {
      const { attach } = await import("./attach.js");
      process.exitCode = await attach(await chosenSandbox(command, argument), ["bash"]);
    });
}
