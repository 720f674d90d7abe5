import { Command } from "commander";
import { examples, targetOf } from "../command.js";
import { execInside, type MemberOptions, withMemberOptions } from "../exec-inside.js";

export const shellCommand = withMemberOptions(new Command("shell"))
  .description("Open a terminal in the sandbox, as the agent, in /workspace.")
  .argument("[NAME]", "the sandbox (default: the only one, or the branch's)")
  .addHelpText("after", examples("sandbox shell billing", "sandbox shell --worker 2"))
  .action(async (argument: string | undefined, options: MemberOptions, command: Command) => {
    const target = targetOf(command, argument);
    const { warnOfRun } = await import("../../../controller/api/steering.js");
    if (!options.checker) await warnOfRun(target);
    process.exitCode = await execInside(target, options, ["bash"]);
  });
