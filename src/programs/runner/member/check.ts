import { canBeAllowed, ruleFor } from "../../../egress/access-log.js";
import { despiteProxyRestart } from "../cluster/proxy-link.js";
import type { Input, Output } from "../operations.js";
import { runCommand } from "../process/command.js";
import { ensureServices } from "../setup/setup.js";
import { withChangesUndone } from "../workspace/branch.js";
import { restsOn } from "../workspace/record.js";
import type { Context } from "./context.js";

/** Runs one check in this member's clone. With `retries`, a failure is tried once more. */
export async function runCheck(context: Context, input: Input<"check">): Promise<Output<"check">> {
  const { log, signal, denials } = context;
  const { check, gating, phase, retries, tasks } = input;
  const { name, run, timeout } = check;
  const [refused, changed] = [new Set<string>(), new Set<string>()];
  // Each check sees the tree that is committed, whatever the one before it wrote.
  const runOnce = async () => {
    const endRecording = denials.record();
    try {
      const undone = await withChangesUndone(restsOn(), "left-by-checks", () =>
        runCommand({ argv: ["bash", "-o", "pipefail", "-c", run], env: { CI: "true" }, timeout, signal }),
      );
      for (const file of undone.changed) changed.add(file);
      return undone.value;
    } finally {
      for (const decision of endRecording().filter(canBeAllowed)) refused.add(ruleFor(decision));
    }
  };
  const attempt = () => despiteProxyRestart(context, runOnce);

  await ensureServices(context);
  log.append({ type: "check.started", name, phase });
  let first = await attempt();
  if (!first.ok && (await ensureServices(context))) {
    log.notice("warning", `a server died during the check ${name}, so that runs once more`);
    first = await attempt();
  }
  const isRepeated = !first.ok && retries;
  if (isRepeated) log.notice("info", `check ${name} failed (${first.why}), so it runs once more`);
  const { ok: passed, ms } = isRepeated ? await attempt() : first;

  // The second try meets what the first has left in the databases, so the first one's failure is the one to show.
  const { why, output, timedOut } = first;
  const failure = passed ? isRepeated && { flaky: true, why, output } : { why, output };
  log.append({ type: "check.finished", name, phase, passed, gating, ms, tasks, ...failure });
  return { passed, why, output, timedOut, refused: [...refused], changed: [...changed] };
}
