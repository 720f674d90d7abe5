import picomatch from "picomatch";
import { list } from "../../../base/format.js";
import { canBeAllowed, ruleFor } from "../../../egress/access-log.js";
import { activeChecks } from "../../../run/checks/state.js";
import type { CheckPhase, TaskState } from "../../../run/events.js";
import type { CheckVerdict } from "../../../run/outcome.js";
import { type Check, DEFAULT_CHECK_TIMEOUT_MS } from "../../../wire/spec.js";
import { runCommand } from "../process/command.js";
import { ensureServices } from "../setup/setup.js";
import { withChangesUndone } from "../workspace/branch.js";
import type { Loop } from "./context.js";

type PlannedCheck = Check & { gating: boolean };

/** `refused` holds the rules that would allow the check's requests that the proxy refused. */
export type CheckResult = CheckVerdict & { refused: string[]; timedOut: boolean };

/** A glob that starts with `!` takes files away from the others, or from all. */
export function globMatcher(globs: string[]): (path: string) => boolean {
  const wanted = globs.filter((glob) => !glob.startsWith("!"));
  const ignore = globs.filter((glob) => glob.startsWith("!")).map((glob) => glob.slice(1));
  const matches = picomatch(wanted.length === 0 && ignore.length > 0 ? ["**"] : wanted, { dot: true, ignore });
  return (path) => matches(path);
}

/**
 * The checks that cover these files, or all checks. A task's Verify commands are added once the agent declares it done.
 */
export function checksFor(
  { work, state }: Loop,
  files: string[] | undefined,
  declaredDone: TaskState | undefined,
): PlannedCheck[] {
  const covering = activeChecks(work.checks, state).filter(
    ({ when }) => !files || when.length === 0 || files.some(globMatcher(when)),
  );
  const own = (declaredDone?.verify ?? []).map((run, index, all) => ({
    name: `verify ${declaredDone?.id}${all.length > 1 ? ` (${index + 1})` : ""}`,
    run,
    when: [],
    timeout: DEFAULT_CHECK_TIMEOUT_MS,
    gating: true,
  }));
  return [...covering.map((check) => ({ ...check, gating: state.green.has(check.name) })), ...own];
}

/** Runs every check, before a run may end as done. */
export async function runFinalChecks(loop: Loop): Promise<void> {
  const checks = activeChecks(loop.work.checks, loop.state).map((check) => ({ ...check, gating: true }));
  finishRound(loop, "final", await runChecks(loop, checks, "final"));
}

export function finishRound({ journal }: Loop, phase: "baseline" | "final", results: CheckResult[]): void {
  const named = (passed: boolean) => results.filter((result) => result.passed === passed).map(({ name }) => name);
  journal.append({ type: "checks.finished", phase, passed: named(true), failed: named(false) });
}

export async function runChecks(loop: Loop, checks: PlannedCheck[], phase: CheckPhase): Promise<CheckResult[]> {
  const results: CheckResult[] = [];
  const changedFiles = new Set<string>();
  for (const check of checks) results.push(await runCheck(loop, check, phase, changedFiles));
  if (changedFiles.size > 0 && phase === "baseline") {
    loop.journal.notice(
      "warning",
      `the checks change files that git does not ignore, which is undone each time: ${list([...changedFiles])}`,
    );
  }
  return results;
}

/** Runs one check, and adds the files that it changed to `changedFiles`. */
async function runCheck(
  loop: Loop,
  check: PlannedCheck,
  phase: CheckPhase,
  changedFiles: Set<string>,
): Promise<CheckResult> {
  const { journal, state, signal } = loop;
  const { name, run, timeout, gating } = check;
  const refused = new Set<string>();
  // Each check sees the tree that is committed, whatever the one before it wrote.
  const attempt = async () => {
    const endRecording = loop.denials.record();
    try {
      const { value, changed } = await withChangesUndone(state.good, "left-by-checks", () =>
        runCommand({ argv: ["bash", "-o", "pipefail", "-c", run], env: { CI: "true" }, timeout, signal }),
      );
      for (const file of changed) changedFiles.add(file);
      return value;
    } finally {
      for (const decision of endRecording().filter(canBeAllowed)) refused.add(ruleFor(decision));
    }
  };

  await ensureServices(loop);
  journal.append({ type: "check.started", name, phase });
  let first = await attempt();
  if (!first.ok && (await ensureServices(loop))) {
    journal.notice("warning", `a server died during the check ${name}, so that runs once more`);
    first = await attempt();
  }
  // A failure on an agent's work is not retried, unless the check is known to be flaky.
  const isRepeated = !first.ok && (phase !== "iteration" || (gating && state.flaky.has(name)));
  if (isRepeated) journal.notice("info", `check ${name} failed (${first.why}), so it runs once more`);
  const { ok: passed, ms, why, output, timedOut } = isRepeated ? await attempt() : first;

  const failure = passed ? isRepeated && { flaky: true, why: first.why, output: first.output } : { why, output };
  journal.append({ type: "check.finished", name, phase, passed, gating, ms, ...failure });
  return { name, passed, gating, why, output, timedOut, refused: [...refused] };
}
