import type { Command } from "commander";
import { fetchedLines } from "../../views/fetched.js";
import { line } from "../../views/line.js";
import { chosenSandbox, examples } from "./command.js";
import { canAsk } from "./confirm.js";
import { print } from "./output.js";

export function addRm(program: Command): void {
  program
    .command("rm")
    .description("end the run, fetch, and delete the sandbox; its branch and refs stay")
    .argument("[NAME]", "the sandbox (default: the only one)")
    .option("-f, --force", "delete it even if its work cannot be fetched")
    .option(
      "--only-own",
      "refuse if it was made in another copy of this folder (default on a terminal, without --force)",
    )
    .addHelpText("after", examples("sandbox rm billing"))
    .action(async (argument: string | undefined, options: { force?: boolean; onlyOwn?: boolean }, command: Command) => {
      const { force = false, onlyOwn = canAsk() && !force } = options;
      const { remove } = await import("../../controller/sandbox/down.js");
      await using sandbox = await chosenSandbox(command, argument);
      const { name } = sandbox.identity;
      const fetched = await remove(sandbox, { force, onlyOwn });
      await print([...fetchedLines(name, fetched), line(`Removed ${name}.`)]);
    });
}
