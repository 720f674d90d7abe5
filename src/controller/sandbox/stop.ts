import { SandboxError } from "../../base/errors.js";
import { awaitRun } from "./journal.js";
import type { BasicSandbox } from "./sandbox.js";

const STOP_DEADLINE_MS = 120_000;

/** Asks the run to end after this iteration, or now, and does not wait for that. */
export async function askToStop(sandbox: BasicSandbox, now: boolean): Promise<void> {
  await (await sandbox.runner()).ask("stop", { now });
}

/** Ends the run and waits for that. False if none was going on. */
export async function stopRun(sandbox: BasicSandbox, now: boolean): Promise<boolean> {
  const { name } = sandbox;
  const active = await sandbox.activeRun();
  if (!active) return false;
  await askToStop(sandbox, now);
  sandbox.inform(now ? "stopping the run" : `stopping after this iteration; sooner: sandbox stop ${name} --now`);
  // An iteration has its own time limit.
  const signal = now ? AbortSignal.timeout(STOP_DEADLINE_MS) : undefined;
  await awaitRun(sandbox, active.run, signal).catch((cause: unknown) => {
    if (!signal?.aborted) throw cause;
    throw new SandboxError("the run does not stop", {
      remedy: `Stop its container, which keeps the work: sandbox down ${name}`,
    });
  });
  return true;
}
