import { Command } from "commander";
import { syncedLines } from "../../../views/branch.js";
import { askingWith } from "../asking.js";
import { examples, targetOf } from "../command.js";
import { print, printJson } from "../terminal.js";

type Options = { trust?: boolean; json?: boolean };

export const syncCommand = new Command("sync")
  .description("Bring the sandbox up to your branch, and check the result.")
  .argument("[NAME]", "the sandbox (default: the only one, or the branch's)")
  .option("--trust", "approve what sandbox.yaml lets past the walls")
  .option("--json", "print JSON")
  .addHelpText("after", examples("sandbox sync billing"))
  .action(async (argument: string | undefined, { trust, json }: Options, command: Command) => {
    const { sync } = await import("../../../controller/api/shipping.js");
    const synced = await sync(targetOf(command, argument), await askingWith(trust));
    await (json ? printJson(synced) : print(syncedLines(synced)));
  });
