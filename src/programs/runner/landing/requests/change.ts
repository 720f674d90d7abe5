import { gatingChecks } from "../../../../run/checks/scope.js";
import type { EventBody, EventOf } from "../../../../run/events.js";
import { checksFailure } from "../../../../run/outcome.js";
import { readRecord, saveRecord } from "../../workspace/record.js";
import { namesOf, runCleanChecks, SETUP } from "../checks.js";
import type { Coordinator } from "../coordinator.js";
import { keepTip } from "../repository.js";

// The steps by which a request changes the branch.

export class Withdrawn extends Error {}

/**
 * Call it right before a change goes into the journal. Nothing waits for I/O from there to the answer, so a request is
 * either withdrawn or carried out, and never both.
 */
export function requireWanted({ journal }: Coordinator, id: string): void {
  if (journal.state.withdrawn.has(id)) throw new Withdrawn();
}

/** Checks a commit, if one is given. A `regression` is a failure that the branch's present tip does not have. */
export async function compare(coordinator: Coordinator, commit: string | undefined) {
  const { state } = coordinator;
  const checks = gatingChecks(coordinator.checks, state);
  const results = commit ? await runCleanChecks(coordinator, commit, checks, "request") : [];
  const failed = namesOf(results, false);
  const again = checks.filter(({ name }) => failed.includes(name));
  const passing = [SETUP, ...namesOf(await runCleanChecks(coordinator, state.good, again, "recheck"), true)];
  const regression = checksFailure(results.filter(({ name }) => passing.includes(name)));
  return { passed: namesOf(results, true), failed, regression };
}

export async function moveBranch(
  coordinator: Coordinator,
  request: string,
  move: Omit<EventOf<"branch.moved">, "v" | "seq" | "time" | "type">,
  more: EventBody[] = [],
): Promise<void> {
  await keepTip(move.head);
  requireWanted(coordinator, request);
  coordinator.ledger.append({ type: "branch.moved", ...move }, ...more);
  saveRecord({ ...readRecord(), base: move.base });
}
