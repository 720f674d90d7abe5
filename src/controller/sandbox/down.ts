import { explain, messageOf, SandboxError, UsageError } from "../../base/errors.js";
import type { Emit } from "../../base/progress.js";
import { listContainers, removeContainer, stopContainer } from "../../engines/docker/client/containers.js";
import { deleteNetwork } from "../../engines/docker/client/networks.js";
import { labelledNetworks } from "../../engines/docker/client/usage.js";
import { listVolumes, removeVolume } from "../../engines/docker/client/volumes.js";
import { partName, sandboxLabels } from "../../engines/docker/labels.js";
import { stopPublisher } from "../../engines/docker/mounted-tree.js";
import { removeNetwork } from "../../engines/docker/network.js";
import { removeUnusedCache } from "../../engines/docker/shared-volumes.js";
import { keepBeforeRemoval, keepLocked, noteRemoval, warnUnkept } from "../report/keep.js";
import { withLock } from "../store/lock.js";
import { expectingRequests } from "./agent/relay.js";
import { activeRun, askToStop } from "./agent/runner.js";
import { releaseClaims } from "./claims.js";
import { fetchLocked } from "./fetch.js";
import type { Fetched } from "./import-work.js";
import { awaitRun } from "./journal.js";
import { removeCovers } from "./mount/tree.js";
import { describeOwner, findOtherOwner, howToSeparate } from "./owner.js";
import type { Sandbox } from "./sandbox.js";
import { releaseLabels } from "./tracker-claims.js";

const GRACE_SECONDS = 10;
const STOP_DEADLINE_MS = 120_000;

/** Ends the run and waits for that. False if none was going on. */
export async function stopRun(sandbox: Sandbox, now: boolean, emit: Emit): Promise<boolean> {
  const active = await activeRun(sandbox);
  if (!active) return false;
  await askToStop(sandbox, now);
  emit({
    type: "info",
    text: now
      ? "stopping the run"
      : `stopping after this iteration; sooner: sandbox stop ${sandbox.identity.name} --now`,
  });
  // An iteration has its own time limit.
  const signal = now ? AbortSignal.timeout(STOP_DEADLINE_MS) : undefined;
  await awaitRun(sandbox, active.run, signal).catch((cause: unknown) => {
    if (!signal?.aborted) throw cause;
    throw new SandboxError("the run does not stop", {
      remedy: `Stop its container, which keeps the work: sandbox down ${sandbox.identity.name}`,
    });
  });
  return true;
}

/** Stops the containers, even if the fetch fails, and keeps everything. */
export function down(sandbox: Sandbox, emit: Emit): Promise<Fetched | undefined> {
  // The runner's state, and its work.
  return expectingRequests(sandbox, 2, (sandbox) => afterRun(sandbox, emit, () => downLocked(sandbox, emit)));
}

async function downLocked(sandbox: Sandbox, emit: Emit): Promise<Fetched | undefined> {
  const { engine, identity } = sandbox;
  try {
    return await fetchLocked(sandbox);
  } finally {
    const parts = ["agent", "proxy"] as const;
    await Promise.all(parts.map((part) => stopContainer(engine, partName(identity, part), GRACE_SECONDS)));
    await stopPublisher(sandbox);
    await keepLocked(sandbox).catch(warnUnkept(emit));
  }
}

/** Deletes the sandbox once its work is on the host. In a copy of its folder, the original gets that work too. */
export async function remove(
  sandbox: Sandbox,
  { force, onlyOwn }: { force: boolean; onlyOwn: boolean },
  emit: Emit,
): Promise<Fetched | undefined> {
  const owner = await findOtherOwner(sandbox);
  if (!owner) return afterRun(sandbox, emit, () => removeLocked(sandbox, force, emit));
  if (onlyOwn) {
    throw new UsageError(`${sandbox.identity.name} was not removed, because it belongs to another folder`, {
      detail: describeOwner(sandbox, owner),
      remedy: `Remove it there, or add --force here.\n${howToSeparate(sandbox)}`,
    });
  }
  emit({ type: "warning", text: `${describeOwner(sandbox, owner)}. It is removed for both, and both get its work` });
  const original = { ...sandbox, repository: owner };
  return afterRun(original, emit, async () => {
    const fetched = await fetchBeforeRemoval(sandbox, force, emit);
    await removeLocked(original, force, emit);
    return fetched;
  });
}

/** The same, for a caller that has both locks and knows that no run is going on. */
export async function removeLocked(sandbox: Sandbox, force: boolean, emit: Emit): Promise<Fetched | undefined> {
  const fetched = await fetchBeforeRemoval(sandbox, force, emit);
  const kept = await keepBeforeRemoval(sandbox, force, emit);
  // Without a copy it has had no run, unless the copy failed and was forced past.
  if (kept || force) await releaseLabels(sandbox, emit);
  await destroy(sandbox);
  await noteRemoval(kept);
  return fetched;
}

function fetchBeforeRemoval(sandbox: Sandbox, force: boolean, emit: Emit): Promise<Fetched | undefined> {
  const { name } = sandbox.identity;
  return fetchLocked(sandbox).catch((cause: unknown) => {
    if (force) return void emit({ type: "warning", text: `its work could not be fetched: ${messageOf(cause)}` });
    throw new SandboxError(`${name} was not removed, because its work could not be fetched`, {
      cause,
      detail: explain(cause),
      remedy: `To remove it and lose that work: sandbox rm ${name} --force`,
    });
  });
}

/** Deletes what carries the sandbox's labels, and fetches nothing. */
export async function destroy(sandbox: Sandbox): Promise<void> {
  const { engine, identity, repository } = sandbox;
  await stopPublisher(sandbox);
  const labels = sandboxLabels(identity);
  await Promise.all((await listContainers(engine, labels)).map(({ id }) => removeContainer(engine, id)));
  await removeNetwork(engine, identity);
  // A demo that was killed has left one more.
  await Promise.all((await labelledNetworks(engine, labels)).map(({ id }) => deleteNetwork(engine, id)));
  await Promise.all((await listVolumes(engine, labels)).map(({ name }) => removeVolume(engine, name)));
  await removeCovers(repository, identity.name);
  await releaseClaims(sandbox);
  await removeUnusedCache(sandbox);
}

function afterRun<T>(sandbox: Sandbox, emit: Emit, work: () => Promise<T>): Promise<T> {
  const { engine, identity } = sandbox;
  const stopThenWork = async () => {
    await stopRun(sandbox, true, emit).catch((error: unknown) => {
      emit({ type: "warning", text: `stopping the container instead: ${messageOf(error)}` });
      return stopContainer(engine, partName(identity, "agent"), GRACE_SECONDS);
    });
    return withLock(sandbox, "volumes", work);
  };
  const onWait = () => emit({ type: "info", text: `waiting for another command to finish with ${identity.name}` });
  return withLock(sandbox, "containers", stopThenWork, onWait);
}
