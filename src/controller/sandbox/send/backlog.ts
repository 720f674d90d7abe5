import { lstat, readdir, stat } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { explain } from "../../../base/errors.js";
import { openRepository } from "../../../git/repository.js";
import { describeChanges } from "../../../run/backlog/changes.js";
import type { SourceSpec } from "../../../wire/spec.js";
import { reloadBacklog, type WatchedBacklog } from "../../load/backlog.js";
import type { UpRequest } from "../../load/request.js";
import type { BasicSandbox } from "../sandbox.js";

const POLL_MS = 1_000;

export type HostBacklog = { path: string; reload(): Promise<WatchedBacklog | undefined> };

/** The backlog that only this machine can bring to a run that watches. The runner reads a tracker or a mounted tree. */
export function hostBacklog(request: UpRequest, source: SourceSpec | undefined): HostBacklog | undefined {
  if (source?.from !== "files" || request.flags.mount) return undefined;
  // Nobody may be there to ask, and --trust was given for the files as they were then.
  return { path: source.path, reload: () => reloadBacklog({ ...request, approve: async () => false }, true) };
}

/** Hands a run the backlog as it is on this machine, and says what is new in it. */
export async function sendBacklog(
  sandbox: BasicSandbox,
  { source, isEmpty }: WatchedBacklog,
): Promise<"sent" | "unchanged" | "refused"> {
  const { branch } = await openRepository(sandbox.repository.root);
  const { refused, isNew, changes } = await (await sandbox.runner()).ask("backlog", { source, branch });
  if (refused) sandbox.warn(`${source.path} was not sent to the run: ${refused}`);
  if (!isNew) return refused ? "refused" : "unchanged";
  const what = changes && describeChanges(changes);
  const none = isEmpty ? ". No task was found in it" : "";
  sandbox.inform(`${source.path} has changed, and was sent to the run${what ? ` (${what})` : ""}${none}`);
  for (const task of changes?.outdated ?? []) {
    const next = changes?.removed.includes(task) ? "its work is set aside" : "its work stays if the task is still open";
    sandbox.inform(`an agent is working on ${task} as it was, so that iteration does not count, and ${next}`);
  }
  return "sent";
}

/** Sends the backlog after each edit, until the signal. */
export async function keepSendingBacklog(
  sandbox: BasicSandbox,
  { path, reload }: HostBacklog,
  signal: AbortSignal,
): Promise<void> {
  let seen: string | undefined;
  let sent: string | undefined;
  while (await sleep(POLL_MS, true, { signal }).catch(() => false)) {
    const before = seen;
    // Whatever keeps it from being read, reloading it will name the cause.
    seen = await versionOf(join(sandbox.repository.root, path)).catch(() => "unreadable");
    // An editor may be half-way through saving it.
    if (seen !== before || seen === sent) continue;
    sent = seen;
    try {
      const backlog = await reload();
      if (backlog) await sendBacklog(sandbox, backlog);
    } catch (error) {
      if (!signal.aborted) sandbox.warn(`the run keeps the backlog that it has: ${explain(error)}`);
    }
  }
}

async function versionOf(path: string): Promise<string> {
  const own = await stat(path);
  const inside = own.isDirectory() ? await readdir(path, { recursive: true }) : [];
  const stats = [own, ...(await Promise.all(inside.map((name) => lstat(join(path, name)))))];
  return stats.map(({ ino, size, ctimeMs }) => `${ino} ${size} ${ctimeMs}`).join();
}
