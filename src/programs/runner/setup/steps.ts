import { SandboxError } from "../../../base/errors.js";
import { duration } from "../../../base/format.js";
import type { ProxyLogEntry } from "../../../egress/access-log.js";
import type { Step } from "../../../wire/setup-step.js";
import { despiteProxyRestart } from "../cluster/proxy-link.js";
import type { Context } from "../member/context.js";
import { type CommandResult, runCommand } from "../process/command.js";
import { diagnoseNetwork } from "./network.js";
import { showingProgress } from "./progress.js";

const STEP_TIMEOUT_MS = 30 * 60_000;

export class SetupError extends SandboxError {}

/** `decisions` are the proxy's, from the time in which the step ran. */
type StepResult = CommandResult & { decisions: ProxyLogEntry[] };

export async function isStepDone({ signal }: Context, script: string[]): Promise<boolean> {
  return (await runCommand({ argv: [...script, "check"], timeout: STEP_TIMEOUT_MS, signal })).ok;
}

/** Runs one setup command and records it in the journal. `isQuiet` drops its warnings, which a later step repeats. */
export function runStep(context: Context, step: string, argv: string[], { isQuiet = false } = {}): Promise<void> {
  return recordStep(context, step, () => startCommand(context, argv), isQuiet);
}

/** Runs the steps that are needed in parallel, records them one after another, and returns whether any was needed. */
export async function ensureStep(context: Context, steps: Step[]): Promise<boolean> {
  const checks = steps.map(({ script }) => isStepDone(context, [script]));
  await Promise.allSettled(checks);
  const inPlace = await Promise.all(checks);
  const due = steps.filter((_, index) => !inPlace[index]);
  const begun = due.map(({ name, script }) => ({ name, result: startCommand(context, [script, "run"]) }));
  const ended = Promise.allSettled(begun.map(({ result }) => result));
  try {
    for (const { name, result } of begun) await recordStep(context, name, () => result);
  } finally {
    await ended;
  }
  return due.length > 0;
}

/** The steps in their order, with independent neighbours in one group. */
export function groupIndependentSteps(steps: Step[]): Step[][] {
  const groups: Step[][] = [];
  for (const step of steps) {
    const last = groups.at(-1);
    if (step.independent && last?.[0]?.independent) last.push(step);
    else groups.push([step]);
  }
  return groups;
}

function startCommand(context: Context, argv: string[]): Promise<StepResult> {
  return despiteProxyRestart(context, () => tryCommand(context, argv));
}

async function tryCommand({ signal, denials }: Context, argv: string[]): Promise<StepResult> {
  const endRecording = denials.record();
  const result = await runCommand({ argv, timeout: STEP_TIMEOUT_MS, signal, mayLinger: true }).catch(
    (error: unknown) => {
      endRecording();
      throw error;
    },
  );
  return { ...result, decisions: endRecording() };
}

async function recordStep(
  context: Context,
  step: string,
  result: () => Promise<StepResult>,
  isQuiet = false,
): Promise<void> {
  const { log } = context;
  log.append({ type: "setup.started", step });
  const outcome = await showingProgress(log, step, result);
  const { ok, ms, output } = outcome;
  log.append({ type: "setup.finished", step, ok, ms });
  if (!ok) throw await setupError(context, step, outcome);
  if (isQuiet) return;
  for (const [, warning = ""] of output.matchAll(/^warning: (.*)$/gm)) log.notice("warning", warning);
}

async function setupError(
  context: Context,
  step: string,
  { ms, why, output, decisions }: StepResult,
): Promise<SetupError> {
  const faults = await diagnoseNetwork(context, decisions);
  const causes = [...faults.map(({ cause }) => cause), why].join("; ");
  const remedy = [...new Set(faults.map(({ remedy }) => remedy))].join("\n");
  return new SetupError(`setup step "${step}" failed after ${duration(ms)}: ${causes}`, {
    detail: output,
    remedy: remedy || undefined,
  });
}
