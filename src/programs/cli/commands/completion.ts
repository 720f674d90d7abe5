import { readFileSync } from "node:fs";
import { Argument, type Command } from "commander";
import { assetPath } from "../../../assets.js";
import { examples } from "../command.js";
import { complete } from "../complete.js";
import { printText } from "../output.js";

export function addCompletion(program: Command): void {
  program
    .command("completion")
    .description("Print a script that makes a shell complete commands, flags and sandbox names.")
    .addArgument(new Argument("<SHELL>", "the shell").choices(["bash", "zsh", "fish"]))
    .addHelpText(
      "after",
      examples(
        'eval "$(sandbox completion bash)"',
        "source <(sandbox completion zsh)",
        "sandbox completion fish | source",
      ),
    )
    .action((shell: string) => printText(readFileSync(assetPath(`assets/completion/sandbox.${shell}`), "utf8")));

  // The scripts call this at each Tab, so they stay right when the commands change.
  program
    .command("__complete [WORD...]", { hidden: true })
    .action(async (words: string[]) => printText(`${(await complete(program, words)).join("\n")}\n`));
}
