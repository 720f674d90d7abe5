import { Command } from "commander";
import { denialLines } from "../../../views/proxy-log.js";
import { examples, targetOf } from "../command.js";
import { print, printJson } from "../terminal.js";

export const deniedCommand = new Command("denied")
  .description("List the hosts that the proxy has refused, and the rules that would free them.")
  .argument("[NAME]", "the sandbox (default: the only one, or the branch's)")
  .option("--json", "print JSON")
  .addHelpText("after", examples("sandbox denied billing"))
  .action(async (argument: string | undefined, { json }: { json?: boolean }, command: Command) => {
    const { denied } = await import("../../../controller/api/sandbox.js");
    const { name, denials } = await denied(targetOf(command, argument));
    await (json ? printJson(denials) : print(denialLines(name, denials)));
  });
