import type { Command } from "commander";
import { fetchedLines } from "../../views/fetched.js";
import { line } from "../../views/line.js";
import { chosenSandbox, examples } from "./command.js";
import { print, printJson } from "./output.js";

export function addFetch(program: Command): void {
  program
    .command("fetch")
    .description("update the branch sandbox/NAME; your working tree is not touched")
    .argument("[NAME]", "the sandbox (default: the only one)")
    .option("--json", "print JSON")
    .addHelpText("after", examples("sandbox fetch billing"))
    .action(async (argument: string | undefined, { json }: { json?: boolean }, command: Command) => {
      const { fetchWork } = await import("../../controller/sandbox/fetch.js");
      await using sandbox = await chosenSandbox(command, argument);
      const { name } = sandbox.identity;
      const fetched = await fetchWork(sandbox);
      if (json) await printJson(fetched ?? null);
      else await print(fetched ? fetchedLines(name, fetched) : [line(`${name} has no workspace yet.`)]);
    });
}
