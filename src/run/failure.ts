import { SandboxError } from "../base/errors.js";
import type { RunSummary } from "./summary.js";

/** Why a run or a setup has failed, if it has. */
export function runFailure(name: string, { stopReason, why, detail }: RunSummary): SandboxError | undefined {
  if (stopReason !== "auth" && stopReason !== "error") return undefined;
  // A refusal of the account has its own remedy in the detail.
  const first = detail ? "Then" : "Renew the credential, then";
  const remedy =
    stopReason === "auth"
      ? `${first}: sandbox up ${name}`
      : `The sandbox is still up. Look around with: sandbox shell ${name}`;
  return new SandboxError(why ?? "the run failed", { detail: detail ?? undefined, remedy });
}
