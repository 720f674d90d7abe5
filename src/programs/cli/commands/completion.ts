import { readFileSync } from "node:fs";
import { Argument, Command } from "commander";
import { assetPath } from "../../../assets.js";
import { examples } from "../command.js";
import { printText } from "../terminal.js";

export const completionCommand = new Command("completion")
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
