import type { Command } from "commander";
import { SandboxError, UsageError } from "../../base/errors.js";
import { count } from "../../base/format.js";
import type { Candidate } from "../../controller/prune/item.js";
import type { PrunePlan } from "../../controller/prune/prune.js";
import { line } from "../../views/line.js";
import { prunedLines, pruneLines } from "../../views/pruned.js";
import { examples, here, nameOf } from "./command.js";
import { canAsk, confirm } from "./confirm.js";
import { print, printJson, tell } from "./output.js";

type Options = { all?: boolean; yes?: boolean; dryRun?: boolean; json?: boolean };

export function addPrune(program: Command): void {
  program
    .command("prune")
    .description("list the stopped sandboxes whose work is merged, leftovers and unused images; ask; remove them")
    .option("--all", "also the leftovers of other repositories, and with --yes the unused images")
    .option("-y, --yes", "do not ask")
    .option("--dry-run", "only list")
    .option("--json", "print JSON")
    .addHelpText("after", examples("sandbox prune", "sandbox prune --all --dry-run"))
    .action(async ({ all = false, yes, dryRun, json }: Options, command: Command) => {
      const name = nameOf(command);
      if (name !== undefined)
        throw new UsageError("prune takes no name", { remedy: `For one sandbox: sandbox rm ${name}` });
      const { listed, planPrune, prune } = await import("../../controller/prune/prune.js");
      const plan = await planPrune(here(), all);
      const { candidates, spared, unusedImages } = plan;
      const ask = !yes && canAsk() ? confirm : undefined;
      const hint = unusedImages.length > 0 ? [line("To remove the images too: sandbox prune --all")] : [];
      if (dryRun || (candidates.length === 0 && !(ask && unusedImages.length > 0))) {
        return json ? printJson({ items: candidates.map(listed), spared }) : print([...pruneLines(plan), ...hint]);
      }
      tell([...pruneLines(plan), ...(ask ? [] : hint)]);
      if (!yes && !ask) throw new UsageError("nothing was removed", { remedy: "Answer in a terminal, or add --yes." });
      const items = await prune(ask ? await chosen(plan, ask) : candidates);
      await (json ? printJson({ items, spared }) : print(prunedLines(items)));
      if (items.some(({ removed }) => !removed)) process.exitCode = 1;
    });
}

/** The images have a question of their own. */
export async function chosen({ candidates, unusedImages }: PrunePlan, ask: typeof confirm): Promise<Candidate[]> {
  const apart = unusedImages.length > 0;
  if (candidates.length > 0 && !(await ask(apart ? "Remove these, other than the images?" : "Remove these?"))) {
    throw new SandboxError("nothing was removed");
  }
  const question = `Remove the ${count(unusedImages.length, "unused image")}? An \`up\` that needs one builds it again.`;
  return apart && (await ask(question)) ? [...candidates, ...unusedImages] : candidates;
}
