import { randomUUID } from "node:crypto";
import { SandboxError } from "../../base/errors.js";
import type { Sandbox } from "../sandbox/sandbox.js";
import { sendCommits, sendNamedContent } from "../sandbox/send/sync.js";
import { type Asking, withBranch } from "./session.js";

/**
 * Runs the checks on the commit that a merge would give, and throws if one fails. Returns those that passed, or the
 * reason why none could run.
 */
export async function verifyMerge(
  sandbox: Sandbox,
  commit: string,
  asking: Asking,
): Promise<string[] | { why: string }> {
  const { name } = sandbox;
  const active = await sandbox.activeRun();
  if (active?.run && !active.access) return { why: "an earlier release started the run that is going on" };
  return withBranch(sandbox, asking, async ({ workspace, ask }) => {
    const refused = await sendCommits(sandbox, workspace, commit);
    if (refused) return { why: refused };
    await sendNamedContent(sandbox, commit);
    const { outcome, why, detail, passed = [] } = await ask({ do: "verify", id: randomUUID(), commit });
    if (outcome === "done") {
      // It names the checks that could not run, if there are any.
      sandbox.emit({ type: "info", text: why });
      return passed;
    }
    if (outcome !== "red") return { why };
    const remedy = `To have the agent mend it on top of your branch: sandbox up ${name}`;
    throw new SandboxError(`${why} on the merged tree`, { detail, remedy });
  });
}
