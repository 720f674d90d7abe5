import { shortHash } from "../../../../base/format.js";
import type { BranchRequest } from "../../../../wire/branch-request.js";
import type { Journal } from "../../journal.js";
import { isAncestor } from "../../workspace/git.js";
import { readRecord, saveRecord } from "../../workspace/record.js";
import { IN_BRANCH } from "../repository.js";

/** Withdraws each sync that has not landed, and whose commit the user has since amended or reset away. */
export async function supersedeSyncs(ledger: Journal, request: BranchRequest | undefined): Promise<void> {
  if (request?.do !== "sync" || request.keepsBase) return;
  const offered = request.commit ?? request.head;
  saveRecord({ ...readRecord(), offered });
  const pending = () => [
    ...ledger.state.requests.filter((one) => one.do === "sync"),
    ...[...ledger.state.tasks.values()].flatMap(({ sync, status }) => (sync && status !== "done" ? sync : [])),
  ];
  for (const { id, head, commit = head, keepsBase } of pending()) {
    if (keepsBase || (await isAncestor(commit, offered, IN_BRANCH))) continue;
    // It may have landed in the meantime, and then the new request takes it off the branch again.
    if (!pending().some((one) => one.id === id)) continue;
    const why = `${request.branch} no longer has ${shortHash(commit)}, so that is not brought in`;
    ledger.append({ type: "request.withdrawn", id }, { type: "request.answered", id, outcome: "refused", why });
  }
}
