import { Command } from "commander";
import { listLines, statusLines } from "../../../views/status.js";
import { examples, targetOf } from "../command.js";
import { print, printJson, showProgress } from "../terminal.js";

export const statusCommand = new Command("status")
  .description("Show a sandbox's state, memory and denials, and how far its last run has come.")
  .argument("[NAME]", "the sandbox (default: the only one)")
  .option("--json", "print JSON")
  .addHelpText("after", examples("sandbox status billing --json"))
  .action(async (argument: string | undefined, { json }: { json?: boolean }, command: Command) => {
    const { status } = await import("../../../controller/api/sandbox.js");
    const found = await status(targetOf(command, argument));
    await (json ? printJson(found) : print(statusLines(found)));
  });

export const lsCommand = new Command("ls")
  .description("List this repository's sandboxes.")
  .option("-a, --all", "those of every repository on this engine; works outside a repository too")
  .option("--json", "print JSON")
  .addHelpText("after", examples("sandbox ls", "sandbox ls --all"))
  .action(async ({ all, json }: { all?: boolean; json?: boolean }, command: Command) => {
    const { list } = await import("../../../controller/api/sandbox.js");
    const target = targetOf(command);
    const found = (await list(target, all)).filter(({ name }) => name === (target.name ?? name));
    if (json) await printJson(found);
    else if (found.length > 0) await print(listLines(found, Date.now(), all));
    else showProgress({ type: "info", text: "There is no sandbox here yet. Make one with: sandbox up" });
  });
