import { type RunSummary, runFailure } from "../../run/summary.js";
import { readRequest, type UpCall } from "../load/request.js";
import { followRun } from "../sandbox/follow.js";
import { keepAwake } from "../sandbox/keep-awake.js";
import type { Sandbox } from "../sandbox/sandbox.js";
import { readStatus } from "../sandbox/status.js";
import { askToStop } from "../sandbox/stop.js";
import { up as bringUp, openSandbox } from "../sandbox/up.js";
import { collectRun, type Watcher } from "./logs.js";
import type { SandboxStatus } from "./results.js";

export type { Flags } from "../../config/flags.js";
export { dryRun } from "../sandbox/dry-run.js";
export { stayAwake } from "../sandbox/keep-awake.js";

export type Attending = {
  /** Leaves once the run is under way. */
  detach?: boolean | undefined;
  /** Stops following, and leaves the run going. */
  signal?: AbortSignal | undefined;
  /** It is called when the following begins. */
  watch(name: string, askToStop: (now: boolean) => Promise<void>): Watcher;
};

/** Run 0 is setup alone. There is no summary where the run was going on already, and was not followed. */
export type UpResult = { name: string; run: number; summary?: RunSummary };

/** Brings the sandbox up, follows its run, and then collects the work. It throws if a setup with no run fails. */
export function up(options: UpCall, attending: Attending): Promise<UpResult> {
  return upThen(options, attending, async (_, result) => result);
}

/** Does the same, and returns the sandbox's status afterwards, which costs another round trip. */
export function upToStatus(options: UpCall, attending: Attending): Promise<SandboxStatus> {
  return upThen(options, attending, readStatus);
}

async function upThen<T>(
  options: UpCall,
  { detach, signal, watch }: Attending,
  finish: (sandbox: Sandbox, result: UpResult) => Promise<T>,
): Promise<T> {
  const request = await readRequest(options);
  await using sandbox = await openSandbox(request);
  const started = await bringUp(sandbox, request);
  await keepAwake(sandbox, started);
  const { name } = sandbox;
  const { run, wasActive } = started;
  if (wasActive && (detach || options.flags.loop === false)) return await finish(sandbox, { name, run });

  const watcher = watch(name, (now) => askToStop(sandbox, now));
  const following = { onEvent: watcher.onEvent, untilReady: detach && run > 0, signal };
  const summary = await followRun(sandbox, started, following)
    .catch((error: unknown) => Promise.reject(signal?.aborted ? signal.reason : error))
    .finally(watcher.onClose);
  const failure = run === 0 && runFailure(name, summary);
  if (failure) throw failure;
  if (run > 0 && summary.stopReason) await collectRun(sandbox, summary, watcher);
  return await finish(sandbox, { name, run, summary });
}
