import { existsSync } from "node:fs";
import { SandboxError } from "../../../base/errors.js";
import { excerpt } from "../../../run/checks/excerpt.js";
import { gatingChecks, type PlannedCheck } from "../../../run/checks/scope.js";
import { activeChecks, isRed, namedChecks } from "../../../run/checks/state.js";
import { workerState } from "../../../run/workers.js";
import { PROJECT_NODE_BIN } from "../../../wire/paths.js";
import { type CheckResult, namesOf, runCleanChecks, runsInChecker, runWorkspaceChecks } from "../landing/checks.js";
import type { Loop } from "./context.js";
import { refresh, setUp } from "./ready-worker.js";
import { remediesFor } from "./remedies.js";

const EXCERPT_LINES = 12;

/** Runs the checks before any change, to learn which are red already. `onRed` decides whether those stop the run. */
export async function runBaseline(loop: Loop): Promise<void> {
  const { journal, state, work } = loop;
  // A resumed run in which an agent has already worked is past its start, so it does not stop here.
  const stops = work.policy.onRed === "stop" && state.calls === 0;
  const checks = activeChecks(work.checks, state);
  const knownRed = checks.filter(({ name }) => isRed(state, name)).map(({ name }) => name);
  // The user may have mended what made a check red, so no run stops on an earlier result.
  const due = checks.filter(({ name }) => !state.green.has(name) && (stops || !knownRed.includes(name)));
  const planned = due.map((check) => ({ ...check, gating: false }));
  const results = await runRound(loop, planned, "baseline");

  for (const { name, passed } of results) {
    if (!passed && due.some((check) => check.name === name && check.inferred)) {
      journal.append({ type: "check.dropped", name });
    }
  }
  const active = results.filter(({ name }) => !state.dropped.has(name));
  finishRound(loop, "baseline", active);

  // A check that first fails on an earlier run's unfinished work may be red because of that work.
  const isOnGood = (name: string) => cleanNames(loop).includes(name) || workerState(state).pending === undefined;
  const red = active.filter(({ name, passed }) => !passed && (isOnGood(name) || knownRed.includes(name)));
  if (stops && red.length > 0) throw redAtStart(loop, red);
  for (const name of state.failing.keys()) {
    if (!checks.some((check) => check.name === name) || !isRed(state, name)) continue;
    const result = active.find((one) => one.name === name);
    if (result?.passed) continue;
    const warning = `${namedChecks([name])} is red before any change, so it gates nothing until it passes, and the work that it covers is unchecked`;
    journal.notice("warning", [warning, ...(result ? remedies(loop, result) : [])].join("\n"));
  }
  if (state.dropped.size > 0 && checks.every(({ name }) => state.dropped.has(name))) {
    journal.notice("warning", "no check is left, so a task without a Verify command is done on the agent's word");
  }
}

/** Runs every check, before a run may end as done. The checker starts from a new checkout and a new home folder. */
export async function runFinalChecks(loop: Loop): Promise<void> {
  const checks = gatingChecks(loop.checks, loop.state);
  if (checks.some((check) => !runsInChecker(loop, check))) {
    await refresh(loop, loop.crew.worker(1));
    await setUp(loop, loop.crew.worker(1));
  }
  finishRound(loop, "final", await runRound(loop, checks, "final"));
}

async function runRound(loop: Loop, checks: PlannedCheck[], phase: "baseline" | "final"): Promise<CheckResult[]> {
  const clean = await runCleanChecks(loop, loop.state.good, checks, phase);
  return [...clean, ...(await runWorkspaceChecks(loop, loop.crew.worker(1), checks, phase))];
}

function finishRound(loop: Loop, phase: "baseline" | "final", results: CheckResult[]): void {
  const [passed, failed] = [namesOf(results, true), namesOf(results, false)];
  loop.journal.append({ type: "checks.finished", phase, passed, failed, clean: cleanNames(loop) });
}

function cleanNames(loop: Loop): string[] {
  return loop.checks.filter((check) => runsInChecker(loop, check)).map(({ name }) => name);
}

function remedies({ spec }: Loop, result: CheckResult): string[] {
  return remediesFor({ ...result, isNodePinned: existsSync(PROJECT_NODE_BIN) }, spec.neighbours?.name);
}

function redAtStart(loop: Loop, red: CheckResult[]): SandboxError {
  const details = red.map((result) =>
    [
      `${result.name}: ${result.why}`,
      excerpt(result.output, EXCERPT_LINES).replace(/^(?=.)/gm, "  "),
      ...remedies(loop, result),
    ]
      .filter(Boolean)
      .join("\n"),
  );
  const verb = red.length > 1 ? "are" : "is";
  return new SandboxError(
    `${namedChecks(red.map(({ name }) => name))} ${verb} red before any change, so no agent was called`,
    {
      detail: details.join("\n"),
      remedy:
        "Fix that, commit, and run `sandbox up` again, or choose other `checks:` in sandbox.yaml.\n" +
        "To go on with a check that gates nothing, add --on-red continue, or set `onRed: continue`.",
    },
  );
}
