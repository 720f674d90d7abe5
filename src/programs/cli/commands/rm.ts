import { Command } from "commander";
import { fetchedLines } from "../../../views/fetched.js";
import { line } from "../../../views/line.js";
import { examples, targetOf } from "../command.js";
import { canAsk, print } from "../terminal.js";

export const rmCommand = new Command("rm")
  .description("End the run, fetch, and delete the sandbox. Its branch and refs stay.")
  .argument("[NAME]", "the sandbox (default: the only one)")
  .option("-f, --force", "delete it even if its work cannot be fetched")
  .option("--only-own", "refuse if it was made in another copy of this folder (default on a terminal, without --force)")
  .addHelpText("after", examples("sandbox rm billing"))
  .action(async (argument: string | undefined, options: { force?: boolean; onlyOwn?: boolean }, command: Command) => {
    const { force = false, onlyOwn = canAsk() && !force } = options;
    const { remove } = await import("../../../controller/api/sandbox.js");
    const { name, work } = await remove(targetOf(command, argument), { force, onlyOwn });
    await print([...fetchedLines(name, work), line(`Removed ${name}.`)]);
  });
