import { Command } from "commander";
import { examples } from "../command.js";
import { onNamed } from "../several.js";
import { canAsk } from "../terminal.js";

type Options = { all?: boolean; force?: boolean; onlyOwn?: boolean };

export const rmCommand = new Command("rm")
  .description("End the run, fetch, and delete the sandbox. Its branch and refs stay.")
  .argument("[NAME...]", "the sandboxes (default: the only one)")
  .option("--all", "every sandbox of this repository")
  .option("-f, --force", "delete it even if its work cannot be fetched")
  .option(
    "--only-own",
    "refuse if it was made in another copy of this folder (default on a terminal and with --all, without --force)",
  )
  .addHelpText("after", examples("sandbox rm billing", "sandbox rm billing search"))
  .action(async (names: string[], options: Options, command: Command) => {
    const { all = false, force = false, onlyOwn = (all || canAsk()) && !force } = options;
    const { remove } = await import("../../../controller/api/sandbox.js");
    await onNamed(command, names, {
      act: (target) => remove(target, { force, onlyOwn }),
      done: (name) => `Removed ${name}.`,
      failed: "Not removed",
    });
  });
