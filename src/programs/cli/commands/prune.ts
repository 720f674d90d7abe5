import { Command } from "commander";
import { SandboxError, UsageError } from "../../../base/errors.js";
import { count } from "../../../base/format.js";
import type { Candidate, PrunePlan } from "../../../controller/api/results.js";
import { line } from "../../../views/line.js";
import { prunedLines, pruneLines } from "../../../views/pruned.js";
import { examples, targetOf } from "../command.js";
import { canAsk, confirm, print, printJson, tell } from "../terminal.js";

type Options = { all?: boolean; yes?: boolean; dryRun?: boolean; json?: boolean };

export const pruneCommand = new Command("prune")
  .description(
    "List the idle and stopped sandboxes whose work is merged, leftovers and unused images, then ask and remove them.",
  )
  .option("--all", "also the leftovers of other repositories, and with --yes the unused images")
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
    const ask = !yes && canAsk() ? confirm : undefined;
    let onlyLists = false;
    const result = await prune(target, all, async (plan) => {
      const { candidates, unusedImages } = plan;
      const hint = unusedImages.length > 0 ? [line("To remove the images too: sandbox prune --all")] : [];
      onlyLists = dryRun || (candidates.length === 0 && !(ask && unusedImages.length > 0));
      if (onlyLists) {
        if (!json) await print([...pruneLines(plan), ...hint]);
        return undefined;
      }
      tell([...pruneLines(plan), ...(ask ? [] : hint)]);
      if (!yes && !ask) throw new UsageError("nothing was removed", { remedy: "Answer in a terminal, or add --yes." });
      return ask ? chosen(plan, ask) : candidates;
    });
    if (json) await printJson(result);
    else if (!onlyLists) await print(prunedLines(result.items));
    if (result.items.some(({ error }) => error !== undefined)) process.exitCode = 1;
  });

/** The images have a question of their own. */
export async function chosen({ candidates, unusedImages }: PrunePlan, ask: typeof confirm): Promise<Candidate[]> {
  const apart = unusedImages.length > 0;
  if (candidates.length > 0 && !(await ask(apart ? "Remove these, other than the images?" : "Remove these?"))) {
    throw new SandboxError("nothing was removed");
  }
  const question = `Remove the ${count(unusedImages.length, "unused image")}? An \`up\` that needs one builds it again.`;
  return apart && (await ask(question)) ? [...candidates, ...unusedImages] : candidates;
}
