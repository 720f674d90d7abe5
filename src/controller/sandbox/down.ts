import { explain, messageOf, SandboxError, UsageError } from "../../base/errors.js";
import { lacksRoom } from "../../engines/no-room.js";
import { isMerged } from "../../git/contained.js";
import { sandboxRef } from "../../git/names.js";
import type { Work } from "../api/types.js";
import { saveRunsBeforeRemoval, saveRunsLocked, warnNotSaved } from "../report/save-runs.js";
import { withLock } from "../store/lock.js";
import { forgetEngine, readOtherEngine } from "../store/recorded-engine.js";
import { forgetFlags } from "../store/remembered-flags.js";
import { saveRecord } from "../store/saved-runs.js";
import { fetchLocked } from "./fetch.js";
import { describeOwner, findOtherOwner, howToSeparate, observe } from "./find.js";
import { removePrivatePaths } from "./mount/tree.js";
import { Sandbox } from "./sandbox.js";
import { stopRun } from "./stop.js";
import { releaseLabels } from "./tracker-claims.js";

/** Ends the run, fetches, and stops the sandbox even if the fetch fails. It keeps everything. */
export function down(sandbox: Sandbox): Promise<Work | undefined> {
  return afterRun(sandbox, async () => {
    try {
      return await fetchLast(sandbox);
    } finally {
      await saveRunsLocked(sandbox).catch(warnNotSaved(sandbox.emit));
      await stopContainers(sandbox);
    }
  });
}

/** Deletes the sandbox once its work is on the host. In a copy of its folder, the original gets that work too. */
export async function remove(
  sandbox: Sandbox,
  { force, onlyOwn }: { force: boolean; onlyOwn: boolean },
): Promise<Work | undefined> {
  const owner = await findOtherOwner(sandbox.repository, await observe(sandbox));
  if (!owner) return afterRun(sandbox, () => removeLocked(sandbox, force));
  if (onlyOwn) {
    throw new UsageError(`${sandbox.name} was not removed, because it belongs to another folder`, {
      detail: describeOwner(sandbox, owner),
      remedy: `Remove it there, or add --force here.\n${howToSeparate(sandbox)}`,
    });
  }
  sandbox.warn(`${describeOwner(sandbox, owner)}. It is removed for both, and both get its work`);
  await using original = new Sandbox(sandbox.engine, owner, sandbox.name, sandbox);
  return await afterRun(original, async () => {
    const fetched = await fetchBeforeRemoval(sandbox, force);
    await sandbox.disconnect();
    await removeLocked(original, force);
    return fetched;
  });
}

/** Does the same for a caller that has both locks, and knows that no run is going on. */
export async function removeLocked(sandbox: Sandbox, force: boolean): Promise<Work | undefined> {
  const fetched = await fetchBeforeRemoval(sandbox, force);
  const kept = await saveRunsBeforeRemoval(sandbox, force);
  // Without a copy it has had no run, unless the copy failed and was forced past.
  if (kept || force) await releaseLabels(sandbox);
  await destroy(sandbox);
  if (kept) await saveRecord(kept, { ...kept.record, removed: true });
  return fetched;
}

/** Fetches from a sandbox that is about to stop. Where its own members fill a quota, they stop first. */
function fetchLast(sandbox: Sandbox): Promise<Work | undefined> {
  return fetchLocked(sandbox).catch(async (error: unknown) => {
    if (!lacksRoom(error)) throw error;
    await stopContainers(sandbox);
    return fetchLocked(sandbox);
  });
}

function fetchBeforeRemoval(sandbox: Sandbox, force: boolean): Promise<Work | undefined> {
  const { name } = sandbox;
  return fetchLast(sandbox).catch((cause: unknown) => {
    if (force) return void sandbox.warn(`its work could not be fetched: ${messageOf(cause)}`);
    throw new SandboxError(`${name} was not removed, because its work could not be fetched`, {
      cause,
      detail: explain(cause),
      remedy: `To remove it and lose that work: sandbox rm ${name} --force`,
    });
  });
}

/** Deletes the sandbox, and fetches nothing. */
export async function destroy(sandbox: Sandbox): Promise<void> {
  const { engine, identity, repository, name, branch } = sandbox;
  await sandbox.disconnect();
  const work = { tip: `refs/heads/${branch}`, base: sandboxRef(name, "base") };
  await engine.destroy(identity, { isMerged: await isMerged(repository, work) });
  // What is left belongs to a namesake on another engine, if there is one.
  if (await readOtherEngine(sandbox)) return;
  await removePrivatePaths(repository, name);
  await forgetFlags(sandbox);
  await forgetEngine(sandbox);
}

export async function stopContainers(sandbox: Sandbox): Promise<void> {
  await sandbox.disconnect();
  await sandbox.engine.stop(sandbox.identity);
}

/** Ends the run at once, and then does the work with both of the sandbox's locks. */
function afterRun<T>(sandbox: Sandbox, work: () => Promise<T>): Promise<T> {
  const { name } = sandbox;
  const stopThenWork = async () => {
    await stopRun(sandbox, true).catch((error: unknown) => {
      sandbox.warn(`stopping the container instead: ${messageOf(error)}`);
      return stopContainers(sandbox);
    });
    return withLock(sandbox, "volumes", work);
  };
  const onWait = () => sandbox.inform(`waiting for another command to finish with ${name}`);
  return withLock(sandbox, "containers", stopThenWork, onWait);
}
