import { Command } from "commander";
import type { PullRequest } from "../../../controller/api/shipping-types.js";
import { line } from "../../../views/line.js";
import { examples, someText, targetOf } from "../command.js";
import { canAsk, confirm, print, printJson, tell } from "../terminal.js";

type Options = { remote?: string; branch?: string; base?: string; title?: string; yes?: boolean; json?: boolean };

export const prCommand = new Command("pr")
  .description("Push the finished work, and open or update a draft pull or merge request with the report.")
  .argument("[NAME]", "the sandbox, which may have been removed (default: the only one, or the branch's)")
  .option(
    "--base <branch>",
    "merge into this (default: the current branch if it is pushed, else the default one)",
    someText,
  )
  .option("--branch <branch>", "the name to push under (default: sandbox/NAME)", someText)
  .option("--remote <remote>", "the remote on GitHub or GitLab (default: origin)", someText)
  .option("--title <title>", "the title (default: from the done tasks)", someText)
  .option("-y, --yes", "in a terminal, do not ask about flagged changes")
  .option("--json", "print JSON")
  .addHelpText("after", examples("sandbox pr billing", "sandbox pr --base develop --branch feat/billing"))
  .action(async (argument: string | undefined, { yes, json, ...given }: Options, command: Command) => {
    const { pr } = await import("../../../controller/api/shipping.js");
    const ask = async (flagged: PullRequest["flagged"], isRewritten: boolean) => {
      const warnings = [
        ...(flagged.length > 0 ? [line("Your CI may run these changes as soon as they are pushed:", "warning")] : []),
        ...flagged.map(({ path, what }) => line(`  ${path ? `${path}: ` : ""}${what}`)),
        ...(isRewritten
          ? [line("A push publishes the commits that you have rewritten. A sync drops them.", "warning")]
          : []),
      ];
      if (warnings.length === 0) return true;
      tell(warnings);
      return yes || !canAsk() || confirm("Push?");
    };
    const pull = await pr(targetOf(command, argument), { ...given, confirm: ask });
    const done = pull.result === "opened" ? `Opened the${pull.draft ? " draft" : ""}` : "Updated the";
    const request = `${pull.url.includes("/-/merge_requests/") ? "merge request !" : "pull request #"}${pull.number}`;
    if (json) await printJson(pull);
    else await print([line(`${done} ${request}, ${pull.branch} into ${pull.base}`, "good"), line(pull.url)]);
  });
