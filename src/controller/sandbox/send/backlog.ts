import { lstat, readdir, stat } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { explain } from "../../../base/errors.js";
import type { Emit } from "../../../base/progress.js";
import { openRepository } from "../../../git/repository.js";
import { backlogReceiptSchema } from "../../../wire/requests.js";
import type { Plan } from "../../plan/plan.js";
import { askRunner } from "../agent/runner.js";
import type { Sandbox } from "../sandbox.js";

const POLL_MS = 1_000;

export type HostBacklog = { path: string; replan(): Promise<Plan> };

/** The backlog that only this machine can bring to a run that watches. GitHub and a mounted tree it reads itself. */
export function sentBacklog({ source, mount }: Plan) {
  return source?.from === "files" && !mount ? source : undefined;
}

/** Hands a run that watches the backlog as it is on this machine. */
export async function sendBacklog(sandbox: Sandbox, plan: Plan, emit: Emit): Promise<void> {
  const source = sentBacklog(plan);
  if (!source) return;
  const { branch } = await openRepository(sandbox.repository.root);
  const { refused, isNew } = await askRunner(sandbox, { ask: "backlog", source, branch }, backlogReceiptSchema);
  if (refused) emit({ type: "warning", text: `${source.path} was not sent to the run: ${refused}` });
  else if (isNew) {
    const none = plan.reading?.tasks.size === 0 ? ". No task was found in it" : "";
    emit({ type: "info", text: `${source.path} has changed, and was sent to the run${none}` });
  }
}

/** Sends the backlog after each edit, until the signal. It is planned afresh, so that it passes all that `up` checks. */
export async function keepSendingBacklog(
  sandbox: Sandbox,
  { path, replan }: HostBacklog,
  emit: Emit,
  signal: AbortSignal,
): Promise<void> {
  let seen: string | undefined;
  let sent: string | undefined;
  while (await sleep(POLL_MS, true, { signal }).catch(() => false)) {
    const before = seen;
    // Whatever keeps it from being read, the plan will name it.
    seen = await versionOf(join(sandbox.repository.root, path)).catch(() => "unreadable");
    // An editor may be half-way through saving it.
    if (seen !== before || seen === sent) continue;
    sent = seen;
    try {
      await sendBacklog(sandbox, await replan(), emit);
    } catch (error) {
      if (!signal.aborted) emit({ type: "warning", text: `the run keeps the backlog that it has: ${explain(error)}` });
    }
  }
}

async function versionOf(path: string): Promise<string> {
  const own = await stat(path);
  const inside = own.isDirectory() ? await readdir(path, { recursive: true }) : [];
  const stats = [own, ...(await Promise.all(inside.map((name) => lstat(join(path, name)))))];
  return stats.map(({ ino, size, ctimeMs }) => `${ino} ${size} ${ctimeMs}`).join();
}
