import { Command } from "commander";
import { answeredLines } from "../../../views/steering.js";
import { examples, someText, targetOf } from "../command.js";
import { print, printJson } from "../terminal.js";

export const answerCommand = new Command("answer")
  .summary("Answer a blocked task, and reopen it.")
  .description("Reopen a blocked task with your text in its prompts, during a run or after it.")
  .argument("<TASK>", "the id of a blocked task", someText)
  .argument("<TEXT>", "the answer to its question, or what to do about its failure, in quotes", someText)
  .option("--json", "print JSON")
  .addHelpText("after", examples('sandbox answer US-004 "Round half up" --name billing'))
  .action(async (task: string, text: string, { json }: { json?: boolean }, command: Command) => {
    const { answer } = await import("../../../controller/api/steering.js");
    const answered = await answer(targetOf(command), { task, text });
    await (json ? printJson(answered) : print(answeredLines(answered)));
  });
