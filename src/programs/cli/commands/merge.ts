import { Command } from "commander";
import { SandboxError } from "../../../base/errors.js";
import type { Merge } from "../../../controller/api/shipping-types.js";
import { cautionLines, flaggedLines, mergedLines, needsLook } from "../../../views/merged.js";
import { type AskingOptions, askingWith, waitOption } from "../asking.js";
import { examples, targetOf } from "../command.js";
import { Interrupted, sayOnInterrupt } from "../interrupt.js";
import { canAsk, confirm, print, printJson, showProgress, tell } from "../terminal.js";

type Options = AskingOptions & {
  yes?: boolean;
  ifReady?: boolean;
  verify?: boolean;
  sign?: boolean;

  dryRun?: boolean;
  json?: boolean;
};

const UNMERGED = "Nothing was merged.";
const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

export const mergeCommand = new Command("merge")
  .description("Bring the finished work, statuses and feedback into the current branch.")
  .argument("[NAME]", "the sandbox, which may have been removed (default: the only one, or the branch's)")
  .option("-y, --yes", "in a terminal, do not ask about cautions and flagged changes")
  .option("--if-ready", "fail unless the report has no caution")
  .option("--verify", "first run the checks on the merged tree (the default on a terminal)")
  .option("--no-verify", "do not run the checks")
  .option("--sign", "sign the commits on this machine, as `git commit -S` would")
  .addOption(waitOption())
  .option("--trust", "approve what sandbox.yaml lets past the walls")
  .option("--dry-run", "show what it would do, and whether it can")
  .option("--json", "print JSON")
  .addHelpText("after", examples("sandbox merge billing", "sandbox merge --dry-run --json"))
  .action(async (argument: string | undefined, options: Options, command: Command) => {
    const { yes, ifReady, sign, dryRun, json } = options;
    const stopSaying = sayOnInterrupt(UNMERGED);
    const { merge } = await import("../../../controller/api/shipping.js");
    const ask = async (planned: Merge) => {
      tell([...cautionLines(planned), ...flaggedLines(planned)]);
      if (dryRun) return false;
      if (yes || !needsLook(planned) || !canAsk() || (await confirm("Merge?"))) return true;
      throw new SandboxError("nothing was merged");
    };
    const verify = options.verify ?? (canAsk() && !dryRun && "if-possible");
    const asking = await askingWith(options);
    const merged = await merge(targetOf(command, argument), {
      ifReady,
      dryRun,
      verify,
      sign,
      asking,
      confirm: ask,
      shield(work) {
        stopSaying();
        return shield(work);
      },
    }).catch((error: unknown) => {
      if (error instanceof Interrupted) showProgress({ type: "info", text: UNMERGED });
      throw error;
    });
    await (json ? printJson(merged) : print(mergedLines(merged)));
  });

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
