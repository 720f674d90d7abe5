import { isActive } from "../../run/summary.js";
import { findSandbox } from "../sandbox/find.js";
import { readStatus } from "../sandbox/status.js";
import { answerTask, tellRun } from "../sandbox/steer.js";
import type { Target } from "./results.js";
import type { Answered, Told } from "./steering-types.js";

export async function tell(target: Target, note: { text: string; task?: string | undefined }): Promise<Told> {
  await using sandbox = await findSandbox(target, target.name);
  return await tellRun(sandbox, note);
}

export async function answer(target: Target, given: { text: string; task: string }): Promise<Answered> {
  await using sandbox = await findSandbox(target, target.name);
  return await answerTask(sandbox, given);
}

/** For a shell in a worker. It asks no runner, since a shell is what a user opens when that is stuck. */
export async function warnOfRun(target: Target): Promise<void> {
  await using sandbox = await findSandbox(target, target.name);
  if (!isActive((await readStatus(sandbox)).state)) return;
  sandbox.warn(
    "a run is going on, so files that you leave in /workspace will be committed with the agent's work\n" +
      `Keep your own files in /tmp. To pass the agent a note: sandbox tell '...' --name ${sandbox.name}`,
  );
}
