import { Command } from "commander";
import { toldLines } from "../../../views/steering.js";
import { examples, someText, targetOf } from "../command.js";
import { print, printJson } from "../terminal.js";

export const tellCommand = new Command("tell")
  .summary("Add a note to the run's later prompts.")
  .description("Add a note to every later prompt of the run, or of one task. A running Claude Code gets it at once.")
  .argument("<TEXT>", "the note, in quotes", someText)
  .option("--task <id>", "add it to this task's prompts alone", someText)
  .option("--json", "print JSON")
  .addHelpText(
    "after",
    examples('sandbox tell "Add no new dependency"', 'sandbox tell "Prices are in cents" --task US-004 --name billing'),
  )
  .action(async (text: string, { task, json }: { task?: string; json?: boolean }, command: Command) => {
    const { tell } = await import("../../../controller/api/steering.js");
    const told = await tell(targetOf(command), { text, task });
    await (json ? printJson(told) : print(toldLines(told)));
  });
