import { Command } from "commander";
import { fetchedLines } from "../../../views/fetched.js";
import { line } from "../../../views/line.js";
import { examples, targetOf } from "../command.js";
import { print, printJson } from "../terminal.js";

export const fetchCommand = new Command("fetch")
  .description("Update the branch sandbox/NAME. Your working tree is not touched.")
  .argument("[NAME]", "the sandbox (default: the only one, or the branch's)")
  .option("--json", "print JSON")
  .addHelpText("after", examples("sandbox fetch billing"))
  .action(async (argument: string | undefined, { json }: { json?: boolean }, command: Command) => {
    const { fetch } = await import("../../../controller/api/sandbox.js");
    const { name, work } = await fetch(targetOf(command, argument));
    if (json) await printJson(work ?? null);
    else await print(work ? fetchedLines(name, work) : [line(`${name} has no workspace yet.`)]);
  });
