import type { Readable } from "node:stream";
import { explain, SandboxError } from "../../base/errors.js";
import { together } from "../../base/together.js";
import { isMerged } from "../../git/contained.js";
import { importObjects, isStored, lfsStore } from "../../git/lfs.js";
import type { Repository } from "../../git/repository.js";
import { memberName } from "../../wire/members.js";
import type { Export } from "../../wire/replies.js";
import type { ExportScope } from "../../wire/requests.js";
import type { Work } from "../api/types.js";
import { ConnectionLost, type Download, type RunnerClient } from "../runner-client/client.js";
import { withLock } from "../store/lock.js";
import { importWork, knownCommits } from "./import-work.js";
import { importWorkerWork } from "./import-worker.js";
import { readWorkers } from "./read-workers.js";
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
  const own = withRunner(sandbox, (runner) => fetchCoordinator(sandbox, runner, scope));
  if (scope !== "all") return own;
  // The other workers come second, so that they need not send what has landed. One failure holds back no other work.
  const [members] = await Promise.all([sandbox.engine.members(sandbox.identity), Promise.allSettled([own])]);
  const [work, others] = await together(
    own,
    readWorkers(sandbox, members, (worker) => fetchWorker(sandbox, worker)),
  );
  return work && { ...work, rescues: [...new Set([...work.rescues, ...others.flatMap((refs) => refs ?? [])])] };
}

async function fetchCoordinator(sandbox: BasicSandbox, runner: RunnerClient, scope: ExportScope) {
  try {
    return await transferBranch(sandbox, runner, scope);
  } catch (cause) {
    if (!(cause instanceof SandboxError) || cause instanceof ConnectionLost || scope === "checked") throw cause;
    throw await salvageGoodCommits(sandbox, runner, cause);
  }
}

async function fetchWorker(sandbox: BasicSandbox, worker: number): Promise<string[] | undefined> {
  const { repository, name } = sandbox;
  const take: Import<string[]> = (exported, pack) => importWorkerWork(repository, name, worker, exported, pack);
  try {
    return await withRunner(sandbox.member(worker), (runner) => transfer(sandbox, runner, "all", take));
  } catch (cause) {
    if (!(cause instanceof SandboxError)) throw cause;
    const { message, detail, remedy } = cause;
    throw new SandboxError(`${memberName(worker)}: ${message}`, { cause, detail, remedy });
  }
}

/** Where the member's runner ends half-way, a reader takes over. Undefined where the member has no volumes. */
async function withRunner<T>(member: BasicSandbox, use: (runner: RunnerClient) => Promise<T>): Promise<T | undefined> {
  const runner = await responsiveRunner(member);
  if (!runner) return undefined;
  try {
    return await use(runner);
  } catch (cause) {
    const reader = cause instanceof ConnectionLost ? await member.reader() : undefined;
    if (!reader) throw cause;
    return use(reader);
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
  const [second] = await Promise.allSettled([transferBranch(sandbox, runner, "checked")]);
  if (second.status === "rejected" || !second.value?.checked) return cause;
  const commits = second.value.allChecked ? "checked" : "accepted";
  const detail = [cause.detail, `The ${commits} commits did arrive, on ${second.value.branch}.`]
    .filter(Boolean)
    .join("\n");
  return new SandboxError(cause.message, { cause, detail, remedy: cause.remedy });
}

function transferBranch(sandbox: BasicSandbox, runner: RunnerClient, scope: ExportScope): Promise<Work | undefined> {
  const { repository, name, branch, emit } = sandbox;
  return transfer(sandbox, runner, scope, async (reply, pack) => {
    const fetched = await importWork(repository, name, reply, pack);
    if (fetched.replaced)
      emit({ type: "info", text: `${branch} was rebuilt. Its old tip is kept as ${fetched.replaced}` });
    return { ...fetched, merged: await isMerged(repository, { tip: reply.good ?? reply.base, base: reply.base }) };
  });
}

type Import<T> = (exported: Export & { base: string }, pack: Readable) => Promise<T>;

async function transfer<T>(
  { repository, name }: BasicSandbox,
  runner: RunnerClient,
  scope: ExportScope,
  take: Import<T>,
): Promise<T | undefined> {
  const download = await runner.download("export", { have: await knownCommits(repository, name), scope });
  const { reply, body } = download;
  try {
    if (!reply.base) return undefined;
    const taken = await take({ ...reply, base: reply.base }, body).catch((error: unknown) =>
      blameSender(download, error),
    );
    await fetchLargeFiles(repository, runner, reply.lfs ?? []);
    return taken;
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
