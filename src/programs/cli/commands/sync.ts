import { Command } from "commander";
import { syncedLines } from "../../../views/branch.js";
import { type AskingOptions, onlyAskingWith, waitOption } from "../asking.js";
import { examples, targetOf } from "../command.js";
import { print, printJson } from "../terminal.js";

type Options = AskingOptions & { json?: boolean };

export const syncCommand = new Command("sync")
  .description("Bring the sandbox up to your branch, and check the result.")
  .argument("[NAME]", "the sandbox (default: the only one, or the branch's)")
  .addOption(waitOption())
  .option("--trust", "approve what sandbox.yaml lets past the walls")
  .option("--json", "print JSON")
  .addHelpText("after", examples("sandbox sync billing"))
  .action(async (argument: string | undefined, { json, ...options }: Options, command: Command) => {
    const asking = await onlyAskingWith(options);
    const { sync } = await import("../../../controller/api/shipping.js");
    const synced = await sync(targetOf(command, argument), asking);
    await (json ? printJson(synced) : print(syncedLines(synced)));
  });
