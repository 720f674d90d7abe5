import type { Command } from "commander";
import { SandboxError } from "../../base/errors.js";
import type { Merged } from "../../controller/ship/merge/merge.js";
import { cautionLines, flaggedLines, mergedLines, needsLook } from "../../views/merged.js";
import { examples, here, nameOf } from "./command.js";
import { canAsk, confirm } from "./confirm.js";
import { print, printJson, tell } from "./output.js";
import { showProgress } from "./progress.js";

type Options = { yes?: boolean; ifReady?: boolean; dryRun?: boolean; json?: boolean };

const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

export function addMerge(program: Command): void {
  program
    .command("merge")
    .description("bring the finished work, statuses and feedback into the current branch")
    .argument("[NAME]", "the sandbox, which may have been removed (default: the only one)")
    .option("-y, --yes", "in a terminal, do not ask about cautions and flagged changes")
    .option("--if-ready", "fail unless the report has no caution")
    .option("--dry-run", "show what it would do, and whether it can")
    .option("--json", "print JSON")
    .addHelpText("after", examples("sandbox merge billing", "sandbox merge --dry-run --json"))
    .action(async (argument: string | undefined, { yes, ifReady, dryRun, json }: Options, command: Command) => {
      const { merge, requireReady } = await import("../../controller/ship/merge/index.js");
      const ask = async (planned: Merged) => {
        if (ifReady) requireReady(planned);
        tell([...cautionLines(planned), ...flaggedLines(planned)]);
        if (dryRun) return false;
        if (yes || !needsLook(planned) || !canAsk() || (await confirm("Merge?"))) return true;
        throw new SandboxError("nothing was merged");
      };
      const merged = await merge(here(), nameOf(command, argument), { confirm: ask, shield, emit: showProgress });
      await (json ? printJson(merged) : print(mergedLines(merged)));
    });
}

/** Once files are being written, to finish is quicker than to go back. */
async function shield(work: () => Promise<void>): Promise<void> {
  const wait = () => showProgress({ type: "info", text: "finishing the merge first" });
  for (const signal of SIGNALS) process.on(signal, wait);
  try {
    await work();
  } finally {
    for (const signal of SIGNALS) process.off(signal, wait);
  }
}
