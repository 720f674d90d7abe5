import { randomUUID } from "node:crypto";
import { SandboxError } from "../../base/errors.js";
import type { Sandbox } from "../sandbox/sandbox.js";
import { sendCommits, sendNamedContent } from "../sandbox/send/sync.js";
import { type Asking, withBranch } from "./session.js";

/** Runs the checks on the commit that a merge would give. Returns those that passed, and throws unless all did. */
export function verifyMerge(sandbox: Sandbox, commit: string, asking: Asking): Promise<string[]> {
  const { name } = sandbox;
  return withBranch(sandbox, asking, async ({ workspace, ask }) => {
    const refused = await sendCommits(sandbox, workspace, commit);
    if (refused) throw cannotVerify(refused);
    await sendNamedContent(sandbox, commit);
    const { outcome, why, detail, passed = [] } = await ask({ do: "verify", id: randomUUID(), commit });
    if (outcome === "done") return passed;
    if (outcome !== "red") throw cannotVerify(why, detail);
    const remedy = `To have the agent mend it on top of your branch: sandbox up ${name}`;
    throw new SandboxError(`nothing was merged: ${why}`, { detail, remedy });
  });
}

export function cannotVerify(why: string, detail?: string): SandboxError {
  return new SandboxError(`nothing was merged, because the result could not be checked: ${why}`, {
    detail,
    remedy: "To merge without the checks, give --no-verify.",
  });
}
