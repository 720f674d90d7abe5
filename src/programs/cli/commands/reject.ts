import { Command } from "commander";
import { list } from "../../../base/format.js";
import { rejectedLines } from "../../../views/branch.js";
import { line } from "../../../views/line.js";
import { type AskingOptions, onlyAskingWith, waitOption } from "../asking.js";
import { examples, someText, targetOf } from "../command.js";
import { canAsk, confirm, print, printJson, tell } from "../terminal.js";

type Options = AskingOptions & { why: string; withDependants?: boolean; json?: boolean };

export const rejectCommand = new Command("reject")
  .description("Take a task's changes back off the branch, and reopen it.")
  .argument("<TASK>", "the id of a done task", someText)
  .requiredOption("--why <text>", "what is wrong with it, for the agent's next prompt", someText)
  .option("--with-dependants", "also take back the later tasks that rest on it, without asking")
  .addOption(waitOption())
  .option("--trust", "approve what sandbox.yaml lets past the walls")
  .option("--json", "print JSON")
  .addHelpText("after", examples('sandbox reject US-004 --why "Use the existing mailer" --name billing'))
  .action(async (task: string, { why, withDependants, json, ...rest }: Options, command: Command) => {
    const asking = await onlyAskingWith(rest);
    const { reject } = await import("../../../controller/api/shipping.js");
    const ask = async (dependants: string[]) => {
      if (withDependants || !canAsk()) return withDependants === true;
      tell([line(`These tasks rest on ${task}: ${list(dependants)}`, "warning")]);
      return confirm("Take them back too?");
    };
    const options = { task, why, confirm: ask, dependantsOption: "add --with-dependants" };
    const rejected = await reject(targetOf(command), options, asking);
    await (json ? printJson(rejected) : print(rejectedLines(rejected)));
  });
