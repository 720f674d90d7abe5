import { findAgent } from "../../engines/docker/agent-container.js";
import type { Sandbox } from "./sandbox.js";
import { readSummary } from "./status.js";

/** Gives the run that has ended by itself while an `up` waited for another command, if any. */
export type EndedMeanwhile = () => Promise<number | undefined>;

/** Two `up`s at once mean one run, even if it is so short that the second finds it over. */
export async function noteLastRun(sandbox: Sandbox): Promise<EndedMeanwhile> {
  const lastRun = async () => ((await findAgent(sandbox)) ? readSummary(sandbox) : undefined);
  // The other command may be replacing or removing the container just now.
  const [before] = await Promise.allSettled([lastRun()]);
  return async () => {
    const after = await lastRun();
    if (before.status === "rejected" || !after?.stopReason || after.stopReason === "stopped") return undefined;
    return after.number === before.value?.number && before.value.stopReason ? undefined : after.number;
  };
}
