import { Command } from "commander";
import { statusLines } from "../../../views/status.js";
import { examples, targetOf } from "../command.js";
import { print, printJson } from "../terminal.js";

export const statusCommand = new Command("status")
  .description("Show a sandbox's state, memory and denials, and how far its last run has come.")
  .argument("[NAME]", "the sandbox (default: the only one, or the branch's)")
  .option("--json", "print JSON")
  .addHelpText("after", examples("sandbox status billing --json"))
  .action(async (argument: string | undefined, { json }: { json?: boolean }, command: Command) => {
    const { status } = await import("../../../controller/api/sandbox.js");
    const found = await status(targetOf(command, argument));
    await (json ? printJson(found) : print(statusLines(found)));
  });
