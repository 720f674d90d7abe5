import { gatingChecks } from "../../../../run/checks/scope.js";
import { namedChecks } from "../../../../run/checks/state.js";
import { checksFailure } from "../../../../run/outcome.js";
import type { BranchAnswer } from "../../../../wire/branch-request.js";
import { namesOf, runCleanChecks, runsInChecker } from "../checks.js";
import type { Coordinator } from "../coordinator.js";

/** Runs the checks on the commit that `merge --verify` would make. */
export async function verify(coordinator: Coordinator, commit: string): Promise<BranchAnswer> {
  const checks = gatingChecks(coordinator.checks, coordinator.state);
  const results = await runCleanChecks(coordinator, commit, checks, "request");
  const { reason, detail } = checksFailure(results) ?? {};
  if (reason) return { outcome: "red", why: reason, detail };
  const skipped = checks.filter((check) => !runsInChecker(coordinator, check)).map(({ name }) => name);
  const partly = skipped.length > 0 ? `, but ${namedChecks(skipped)} can only run in an agent's workspace` : "";
  const why = `${results.length > 0 ? "the checks pass" : "no check has run"}${partly}`;
  return { outcome: results.length > 0 ? "done" : "unchanged", why, passed: namesOf(results, true) };
}
