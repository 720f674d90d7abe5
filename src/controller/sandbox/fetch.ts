import { explain, SandboxError } from "../../base/errors.js";
import { isAncestor } from "../../git/git.js";
import { importObjects, isStored, lfsStore } from "../../git/lfs.js";
import type { Repository } from "../../git/repository.js";
import type { ExportScope } from "../../wire/requests.js";
import type { Work } from "../api/types.js";
import { ConnectionLost, type Download, type RunnerClient } from "../runner-client/client.js";
import { withLock } from "../store/lock.js";
import { importWork, knownCommits } from "./import-work.js";
import type { BasicSandbox } from "./sandbox.js";

/** After this long, the runner is taken to be stuck. */
const PATIENCE_MS = 5_000;

/**
 * Brings every commit and uncommitted change to the host. Undefined where the sandbox has no workspace yet. Use the
 * scope `commits` while an agent is at work, or each snapshot of its changes would be kept under a ref for ever.
 */
export function fetchWork(sandbox: BasicSandbox, scope: ExportScope = "all"): Promise<Work | undefined> {
  return withLock(sandbox, "volumes", () => fetchLocked(sandbox, scope));
}

/** Does the same for a caller that has the lock on the volumes. */
export async function fetchLocked(sandbox: BasicSandbox, scope: ExportScope = "all"): Promise<Work | undefined> {
  const runner = await responsiveRunner(sandbox);
  if (!runner) return undefined;
  try {
    return await transfer(sandbox, runner, scope);
  } catch (cause) {
    if (!(cause instanceof SandboxError)) throw cause;
    const reader = cause instanceof ConnectionLost ? await sandbox.reader() : undefined;
    if (reader) return transfer(sandbox, reader, scope);
    throw scope === "checked" ? cause : await salvageGoodCommits(sandbox, runner, cause);
  }
}

/** The running runner answers soonest, but a reader works whatever state that is in. */
export async function responsiveRunner(sandbox: BasicSandbox): Promise<RunnerClient | undefined> {
  const live = await sandbox.liveRunner();
  const [answer] = await Promise.allSettled([live?.ask("state", {}, { deadlineMs: PATIENCE_MS })]);
  return live && answer.status === "fulfilled" ? live : sandbox.reader();
}

/** One object that the host refuses, anywhere in the later work, must not hold back the good commits. */
async function salvageGoodCommits(
  sandbox: BasicSandbox,
  runner: RunnerClient,
  cause: SandboxError,
): Promise<SandboxError> {
  const [second] = await Promise.allSettled([transfer(sandbox, runner, "checked")]);
  if (second.status === "rejected" || !second.value?.checked) return cause;
  const commits = second.value.allChecked ? "checked" : "accepted";
  const detail = [cause.detail, `The ${commits} commits did arrive, on ${second.value.branch}.`]
    .filter(Boolean)
    .join("\n");
  return new SandboxError(cause.message, { cause, detail, remedy: cause.remedy });
}

async function transfer(
  { repository, name }: BasicSandbox,
  runner: RunnerClient,
  scope: ExportScope,
): Promise<Work | undefined> {
  const download = await runner.download("export", { have: await knownCommits(repository, name), scope });
  const { reply, body } = download;
  try {
    if (!reply.base) return undefined;
    const fetched = await importWork(repository, name, reply, body).catch((error: unknown) =>
      blameSender(download, error),
    );
    await fetchLargeFiles(repository, runner, reply.lfs ?? []);
    return { ...fetched, merged: await isAncestor(repository, reply.good ?? reply.base, "HEAD") };
  } finally {
    download.close();
  }
}

/** A pack that was cut short fails here, but the cause is in the sandbox. */
async function blameSender(download: Download<unknown>, error: unknown): Promise<never> {
  if (!(error instanceof SandboxError) || !download.body.readableEnded) throw error;
  const [sent] = await Promise.allSettled([download.finish()]);
  if (sent.status === "fulfilled") throw error;
  if (sent.reason instanceof ConnectionLost) throw sent.reason;
  const detail = [error.detail, `In the sandbox: ${explain(sent.reason)}`].filter(Boolean).join("\n");
  throw new SandboxError(error.message, { cause: error, detail, remedy: error.remedy });
}

/** Brings back those of the sandbox's LFS objects that this machine lacks. */
async function fetchLargeFiles(repository: Repository, runner: RunnerClient, held: string[]): Promise<void> {
  if (held.length === 0) return;
  const store = await lfsStore(repository);
  const oids = held.filter((oid) => !isStored(store, oid));
  if (oids.length === 0) return;
  const { body, close } = await runner.download("exportLfs", { oids });
  await importObjects(store, oids, body).finally(close);
}
