import { SandboxError } from "../base/errors.js";
import type { Fetched } from "../controller/sandbox/import-work.js";
import type { ExportScope } from "../wire/requests.js";

type Transfer = (scope: ExportScope) => Promise<Fetched | undefined>;

/** One object that the host refuses, anywhere in the unchecked work, must not hold back the checked commits. */
export async function orCheckedAlone(transfer: Transfer, scope: ExportScope): Promise<Fetched | undefined> {
  try {
    return await transfer(scope);
  } catch (cause) {
    if (!(cause instanceof SandboxError) || scope === "checked") throw cause;
    const [second] = await Promise.allSettled([transfer("checked")]);
    if (second.status === "rejected" || !second.value?.checked) throw cause;
    const commits = second.value.allChecked ? "checked" : "accepted";
    const detail = [cause.detail, `The ${commits} commits did arrive, on ${second.value.branch}.`]
      .filter(Boolean)
      .join("\n");
    throw new SandboxError(cause.message, { cause, detail, remedy: cause.remedy });
  }
}
