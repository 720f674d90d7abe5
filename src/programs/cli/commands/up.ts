import { Command, Option } from "commander";
import { UsageError } from "../../../base/errors.js";
import type { Flags, UpResult } from "../../../controller/api/up.js";
import { BLANK, type Line, line } from "../../../views/line.js";
import { exitCodeOf } from "../../../views/summary.js";
import { approver, examples, onRedOption, someText, targetOf, wholeNumber } from "../command.js";
import { stoppingWatcher } from "../follow-run.js";
import { canAsk, print, printText } from "../terminal.js";

type Options = Flags & { loop?: boolean; detach?: boolean; dryRun?: boolean; manifests?: boolean };

export const upCommand = new Command("up")
  .summary("Make, repair or resume a sandbox, and work through the backlog.")
  .description(
    "Make whatever the sandbox lacks, work through the backlog, and follow the run. One Ctrl-C stops after this " +
      "iteration and a second stops now. Closing the terminal leaves the run going.",
  )
  .argument("[NAME]", "the sandbox (default: named after the branch)")
  .option("--template <name>", "the image, such as php-8.4 or node-24 (remembered)", someText)
  .option(
    "--tasks <source>",
    "the backlog: a file, a folder, github, gitlab, linear, jira or none (remembered)",
    someText,
  )
  .option("--only <ids>", "work on these tasks alone: ID,ID or repeated", collectIds)
  .option("--retry", "reopen the blocked tasks, with what went wrong in their prompts")
  .addOption(new Option("--watch", "stay up for new tasks when none is left, within the limits").conflicts("loop"))
  .addOption(new Option("--watch-interval <time>", "watch, and look this often (default: 1m)").conflicts("loop"))
  .option("--pr", "push to GitHub as tasks land, and keep a draft pull request current (remembered)")
  .option("--no-pr", "go on without that")
  .option("--prompt <file>", "your own instructions for the agent (remembered)", someText)
  .option("--model <name>", "the agent's model, such as opus (remembered)", someText)
  .option("--parallel <n>", "work on this many tasks at once, each in a container (remembered)", wholeNumber(1))
  .option("--max-iterations <n>", "stop after this many iterations (remembered)", wholeNumber(1))
  .option("--max-turns <n>", "the agent's turns in one iteration (remembered)", wholeNumber(1))
  .addOption(onRedOption())
  .option("--forget", "drop the remembered flags, other than --mount")
  .option("--push-image", "first push the images to image.repository")
  .option("--with-changes", "send your uncommitted changes too, as one commit")
  .option("--mount", "share your working tree instead of cloning it (remembered)")
  .option("--no-loop", "set the sandbox up, and start no run")
  .option("-d, --detach", "leave once the model has given its first answer")
  .addOption(new Option("--dry-run", "print the plan and the first prompt, and make nothing").conflicts("detach"))
  .addOption(
    new Option("--manifests", "a dry run that prints only the Kubernetes manifests")
      .implies({ dryRun: true })
      .conflicts("detach"),
  )
  .option("--trust", "approve what sandbox.yaml lets past the walls")
  .addHelpText(
    "after",
    examples("sandbox up --template php-8.4", "sandbox up billing --tasks prd.json --max-iterations 20 --detach"),
  )
  .action(async (argument: string | undefined, { detach, dryRun, manifests, ...flags }: Options, command: Command) => {
    const options = {
      ...targetOf(command, argument),
      flags,
      interactive: canAsk(),
      approve: approver(flags.trust),
    };
    const api = await import("../../../controller/api/up.js");
    if (dryRun) {
      const { planLines } = await import("../../../views/dry-run.js");
      const preview = await api.dryRun(options);
      if (manifests && !preview.manifests) {
        throw new UsageError("there are manifests only for a cluster that answers", {
          remedy: "Choose one: --engine kubernetes",
        });
      }
      if (manifests) return printText(preview.manifests ?? "");
      await print(planLines(preview));
      return printText(preview.first?.prompt ?? "");
    }
    api.stayAwake();
    const result = await api.up(options, {
      detach,
      watch: stoppingWatcher,
    });
    await print(closingLines(result));
    process.exitCode = result.summary?.stopReason ? exitCodeOf(result.summary.stopReason) : 0;
  });

function collectIds(text: string, earlier: string[] = []): string[] {
  return [...earlier, ...text.split(",").map((id) => someText(id).trim())];
}

/** A run that has ended has shown its summary already. */
function closingLines({ name, run, summary }: UpResult): Line[] {
  if (!summary?.stopReason)
    return [BLANK, line(`The run goes on in ${name}. Follow it: sandbox logs ${name} -f`, "good")];
  if (run > 0) return [];
  if (summary.stopReason !== "done") return [line(`Setup has not finished: ${summary.why}`, "warning")];
  return [line(`${name} is up. Open a terminal in it: sandbox shell ${name}`, "good")];
}
