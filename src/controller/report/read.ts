import { explain, UsageError } from "../../base/errors.js";
import { commitOf } from "../../git/git.js";
import { sandboxRef } from "../../git/names.js";
import { rescueRef } from "../../report/phrases.js";
import { isActive, type RunSummary } from "../../run/summary.js";
import { fetchLocked } from "../sandbox/fetch.js";
import type { Sandbox } from "../sandbox/sandbox.js";
import { readStatus } from "../sandbox/status.js";
import { withLock } from "../store/lock.js";
import type { ReportSource } from "./build.js";
import { sandboxRefs } from "./history.js";
import { saveRunsLocked } from "./save-runs.js";

export function noRunYet(name: string, detail?: string): UsageError {
  return new UsageError(`${name} has no run yet`, { detail, remedy: `Start one: sandbox up ${name}` });
}

/** Brings a sandbox's journals and commits to the host. Undefined before its first run. */
export async function refresh(sandbox: Sandbox): Promise<ReportSource | undefined> {
  const { state, run } = await readStatus(sandbox);
  if (!run) return undefined;
  const isGoing = isActive(state);
  const fetch = () =>
    fetchLocked(sandbox, isGoing ? "commits" : "all").catch((error: unknown) => {
      sandbox.warn(`the work of ${sandbox.identity.name} could not be fetched: ${explain(error)}`);
    });
  const savedRuns = await withLock(sandbox, "volumes", async () => {
    // The journal does not tell of unchecked work, which an interrupted run or a shell may have left.
    const isKnown = isGoing || (state === "stopped" && run.stopReason !== null);
    if (!isKnown || !(await isFetched(sandbox, run))) await fetch();
    const copied = await saveRunsLocked(sandbox);
    // The journal may name a commit that was made in the meantime.
    if (isGoing) await fetch();
    return copied;
  });
  return savedRuns && { repository: sandbox.repository, savedRuns, state };
}

/** A fetch from a stopped sandbox has to start a container, and after `down` there is nothing new. */
async function isFetched({ repository, identity: { name } }: Sandbox, { good, tasks }: RunSummary): Promise<boolean> {
  const [tip, refs] = await Promise.all([
    commitOf(repository, sandboxRef(name, "good")),
    sandboxRefs(repository, name),
  ]);
  return tip === good && tasks.every(({ rescue }) => rescue === undefined || rescueRef(name, rescue) in refs);
}
