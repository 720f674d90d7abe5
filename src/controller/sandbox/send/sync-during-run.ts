import { setTimeout as sleep } from "node:timers/promises";
import { explain, SandboxError } from "../../../base/errors.js";
import { commitOf } from "../../../git/git.js";
import { headCommit } from "../../../git/pack.js";
import type { BasicSandbox } from "../sandbox.js";
import { offerSync, sendNamedContent, type UserCommit, warnOfStaying } from "./sync.js";

// How `up` keeps a run that is going on up with the user's branch. The run's journal says what comes of each sync.

const POLL_MS = 1_500;

/** For an `up` that joins a run. Gives the commit that was offered. */
export async function syncRun(sandbox: BasicSandbox): Promise<string> {
  const commit = await headCommit(sandbox.repository);
  await orWarn(sandbox, () => queueSync(sandbox, { commit, branch: sandbox.repository.branch }));
  return commit;
}

/**
 * Syncs each time that the followed branch moves, until the signal. `offered` is the commit that HEAD was when `up`
 * began, which has had its turn.
 */
export async function keepSyncing(sandbox: BasicSandbox, offered: string, signal: AbortSignal): Promise<void> {
  await orWarn(sandbox, () => watchBranch(sandbox, offered, signal), signal);
}

async function watchBranch(sandbox: BasicSandbox, offered: string, signal: AbortSignal): Promise<void> {
  const { repository } = sandbox;
  const pause = () => sleep(POLL_MS, true, { signal }).catch(() => false);
  if (!(await pause())) return;
  const branch = (await inventoryOf(sandbox)).workspace?.follows;
  if (branch === undefined) return;
  const tip = () => commitOf(repository, `refs/heads/${branch}`);
  let seen = await tip();
  let sent = branch === repository.branch ? offered : seen;
  while (await pause()) {
    const commit = await tip();
    // A commit that is amended at once, or a series that is being applied, should cost one sync.
    if (commit && commit === seen && commit !== sent) {
      sent = commit;
      await orWarn(sandbox, () => queueSync(sandbox, { commit, branch }), signal);
    }
    seen = commit;
  }
}

async function queueSync(sandbox: BasicSandbox, user: UserCommit): Promise<void> {
  const { workspace } = await inventoryOf(sandbox);
  if (!workspace) return;
  const { request, stays } = await offerSync(sandbox, workspace, user);
  if (stays) await warnOfStaying(sandbox, workspace, user, stays);
  if (!request) return;
  await sendNamedContent(sandbox, request.head);
  const { refused } = await (await sandbox.runner()).ask("branch", { request });
  if (refused) await warnOfStaying(sandbox, workspace, user, refused);
}

async function inventoryOf(sandbox: BasicSandbox) {
  return (await sandbox.runner()).ask("inventory", {});
}

/** A run goes on without the user's commits, so a failure here must not end `up`. */
async function orWarn({ emit }: BasicSandbox, work: () => Promise<void>, signal?: AbortSignal): Promise<void> {
  try {
    await work();
  } catch (error) {
    if (!(error instanceof SandboxError)) throw error;
    if (!signal?.aborted)
      emit({ type: "warning", text: `the run was not brought up to your branch: ${explain(error)}` });
  }
}
