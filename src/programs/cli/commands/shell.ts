import { Command } from "commander";
import { attach } from "../attach.js";
import { examples, targetOf } from "../command.js";

export const shellCommand = new Command("shell")
  .description("Open a terminal in the sandbox, as the agent, in /workspace.")
  .argument("[NAME]", "the sandbox (default: the only one)")
  .addHelpText("after", examples("sandbox shell billing"))
  .action(async (argument: string | undefined, _: unknown, command: Command) => {
    process.exitCode = await attach(targetOf(command, argument), ["bash"]);
  });
