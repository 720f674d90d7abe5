import { Command } from "commander";
import { examples, targetOf } from "../command.js";
import { execInside, type MemberOptions, withMemberOptions } from "../exec-inside.js";

export const shellCommand = withMemberOptions(new Command("shell"))
  .description("Open a terminal in the sandbox, as the agent, in /workspace.")
  .argument("[NAME]", "the sandbox (default: the only one, or the branch's)")
  .addHelpText("after", examples("sandbox shell billing", "sandbox shell --worker 2"))
  .action(async (argument: string | undefined, options: MemberOptions, command: Command) => {
    process.exitCode = await execInside(targetOf(command, argument), options, ["bash"]);
  });
