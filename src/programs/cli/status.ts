import type { Command } from "commander";
import { statusLines } from "../../views/status.js";
import { chosenSandbox, examples } from "./command.js";
import { print, printJson } from "./output.js";

export function addStatus(program: Command): void {
  program
    .command("status")
    .description("show a sandbox's state, memory and denials, and how far its last run has come")
    .argument("[NAME]", "the sandbox (default: the only one)")
    .option("--json", "print JSON")
    .addHelpText("after", examples("sandbox status billing --json"))
    .action(async (argument: string | undefined, { json }: { json?: boolean }, command: Command) => {
      const { readFullStatus } = await import("../../controller/sandbox/vitals.js");
      await using sandbox = await chosenSandbox(command, argument);
      const status = await readFullStatus(sandbox);
      await (json ? printJson(status) : print(statusLines(status)));
    });
}
