import { Command } from "commander";
import { UsageError } from "../../../base/errors.js";
import { examples, targetOf } from "../command.js";
import { execInside, type MemberOptions, withMemberOptions } from "../exec-inside.js";

export const execCommand = withMemberOptions(new Command("exec"))
  .description("Run one command in the sandbox, as the agent, and pass on its exit status.")
  .usage("[options] [NAME] -- COMMAND [ARGUMENT...]")
  .argument("[NAME]", "the sandbox (default: the only one, or the branch's)")
  .argument("[COMMAND...]", "the command, after --")
  .addHelpText("after", examples("sandbox exec -- git log --oneline", "sandbox exec billing -- php artisan test"))
  .action(async (_name: unknown, _words: unknown, options: MemberOptions, command: Command) => {
    // Commander drops the "--", and so would take the command's first word for NAME.
    const argv = process.argv.includes("--") ? process.argv.slice(process.argv.indexOf("--") + 1) : [];
    const names = command.args.slice(0, command.args.length - argv.length);
    if (argv.length === 0 || names.length > 1) {
      throw new UsageError("exec takes its command after --", { remedy: "For example: sandbox exec -- ls -l" });
    }
    process.exitCode = await execInside(targetOf(command, names[0]), options, argv);
  });
