import { Command } from "commander";
import { SandboxError, UsageError } from "../../../base/errors.js";
import { prunedLines, pruneLines } from "../../../views/pruned.js";
import { examples, targetOf } from "../command.js";
import { canAsk, confirm, print, printJson, tell } from "../terminal.js";

type Options = { all?: boolean; yes?: boolean; dryRun?: boolean; json?: boolean };

export const pruneCommand = new Command("prune")
  .description("List the idle and stopped sandboxes whose work is merged, and leftovers, then ask and remove them.")
  .option("--all", "also the unused images, which all repositories share, and the leftovers of other repositories")
  .option("-y, --yes", "do not ask")
  .option("--dry-run", "only list")
  .option("--json", "print JSON")
  .addHelpText("after", examples("sandbox prune", "sandbox prune --all --dry-run"))
  .action(async ({ all = false, yes, dryRun, json }: Options, command: Command) => {
    const target = targetOf(command);
    if (target.name !== undefined) {
      throw new UsageError("prune takes no name", { remedy: `For one sandbox: sandbox rm ${target.name}` });
    }
    const { prune } = await import("../../../controller/api/shipping.js");
    let onlyLists = false;
    const result = await prune(target, all, async (plan) => {
      onlyLists = dryRun || plan.candidates.length === 0;
      if (onlyLists) {
        if (!json) await print(pruneLines(plan));
        return undefined;
      }
      tell(pruneLines(plan));
      if (yes) return plan.candidates;
      if (!canAsk()) throw new UsageError("nothing was removed", { remedy: "Answer in a terminal, or add --yes." });
      const question = plan.unusedImages.length > 0 ? "Remove these, other than the images?" : "Remove these?";
      if (!(await confirm(question))) throw new SandboxError("nothing was removed");
      return plan.candidates;
    });
    if (json) await printJson(result);
    else if (!onlyLists) await print(prunedLines(result.items));
    if (result.items.some(({ error }) => error !== undefined)) process.exitCode = 1;
  });
