import { list } from "../../../base/format.js";
import type { PlannedCheck } from "../../../run/checks/scope.js";
import type { CheckPhase } from "../../../run/events.js";
import type { CheckVerdict } from "../../../run/outcome.js";
import type { Check } from "../../../wire/spec.js";
import type { Member } from "../crew/member.js";
import { push } from "../crew/transfer.js";
import { SetupError } from "../setup/steps.js";
import type { Coordinator } from "./coordinator.js";

/** `refused` holds the rules that would allow the check's requests that the proxy refused. */
export type CheckResult = CheckVerdict & { refused: string[]; timedOut: boolean };

/** Stands for the setup of a fresh clone, where that fails on a commit and not on the branch. */
export const SETUP = "setup";

export function runsInChecker({ crew }: Coordinator, check: Check): boolean {
  return crew.checker !== undefined && check.in !== "workspace";
}

/** Runs the checks that belong in the checker on a commit, as a fresh clone of it would be after setup. */
export async function runCleanChecks(
  coordinator: Coordinator,
  commit: string,
  checks: PlannedCheck[],
  phase: CheckPhase,
  { anew = phase === "final" } = {},
): Promise<CheckResult[]> {
  const { checker } = coordinator.crew;
  const clean = checks.filter((check) => runsInChecker(coordinator, check));
  if (!checker || clean.length === 0) return [];
  try {
    await checkOut(coordinator, checker, commit, { anew });
  } catch (error) {
    if (!(error instanceof SetupError) || commit === coordinator.state.good) throw error;
    // If it fails on the branch too, this commit is not to blame, and no later one can be checked.
    await checkOut(coordinator, checker, coordinator.state.good);
    const failure = { why: error.message, output: error.detail ?? "", refused: [], timedOut: false };
    return [{ name: SETUP, passed: false, gating: true, ...failure }];
  }
  // The checks leave their rows in the databases, so even the same commit is set up again.
  checker.dueSetup = "again";
  return runChecks(coordinator, checker, clean, phase);
}

/** Runs the checks that belong in the agent's own workspace. */
export function runWorkspaceChecks(
  coordinator: Coordinator,
  worker: Member,
  checks: PlannedCheck[],
  phase: CheckPhase,
) {
  const own = checks.filter((check) => !runsInChecker(coordinator, check));
  return runChecks(coordinator, worker, own, phase);
}

/** Many test suites pass only on empty databases, as their CI has, so each commit gets those. */
export async function checkOut({ crew }: Coordinator, checker: Member, commit: string, { anew = false } = {}) {
  if (checker.restsOn === commit && !checker.dueSetup && !anew) return;
  const tip = await push(crew, checker, commit);
  Object.assign(checker, { restsOn: commit, dueSetup: "first" });
  await checker.run("checkOut", { ...tip, anew });
  checker.dueSetup = undefined;
}

async function runChecks({ state }: Coordinator, member: Member, checks: PlannedCheck[], phase: CheckPhase) {
  const results: CheckResult[] = [];
  const changedFiles = new Set<string>();
  for (const { gating, tasks, ...check } of checks) {
    // A failure on an agent's work is not retried, unless the check is known to be flaky.
    const retries = phase !== "iteration" || (gating && state.flaky.has(check.name));
    const { changed, ...result } = await member.run("check", { check, gating, phase, retries, tasks });
    for (const file of changed) changedFiles.add(file);
    results.push({ name: check.name, gating, ...result });
  }
  if (changedFiles.size > 0 && phase === "baseline") {
    const files = list([...changedFiles]);
    member.notice("warning", `the checks change files that git does not ignore, which is undone each time: ${files}`);
  }
  return results;
}

export function namesOf(results: CheckResult[], passed: boolean): string[] {
  return results.filter((result) => result.passed === passed).map(({ name }) => name);
}
