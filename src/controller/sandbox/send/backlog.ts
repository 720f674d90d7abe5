import { lstat, readdir, stat } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { explain } from "../../../base/errors.js";
import { openRepository } from "../../../git/repository.js";
import type { UpRequest } from "../../load/request.js";
import { planRequest } from "../../load/request.js";
import type { Plan } from "../../plan/plan.js";
import type { BasicSandbox } from "../sandbox.js";

const POLL_MS = 1_000;

export type HostBacklog = { path: string; replan(): Promise<Plan> };

/** The backlog that only this machine can bring to a run that watches. GitHub and a mounted tree it reads itself. */
function sentBacklog({ source, mount }: Plan) {
  return source?.from === "files" && !mount ? source : undefined;
}

export function hostBacklog(request: UpRequest, plan: Plan): HostBacklog | undefined {
  const source = sentBacklog(plan);
  // Nobody may be there to ask, and --trust was given for the files as they were then.
  const unattended = {
    ...request,
    flags: { ...request.flags, only: [], watch: true },
    approve: async () => false,
    emit: () => undefined,
  };
  return source && { path: source.path, replan: () => planRequest(unattended) };
}

/** Hands a run that watches the backlog as it is on this machine. */
export async function sendBacklog(sandbox: BasicSandbox, plan: Plan): Promise<void> {
  const source = sentBacklog(plan);
  if (!source) return;
  const { branch } = await openRepository(sandbox.repository.root);
  const { refused, isNew } = await (await sandbox.runner()).ask("backlog", { source, branch });
  if (refused) sandbox.emit({ type: "warning", text: `${source.path} was not sent to the run: ${refused}` });
  else if (isNew) {
    const none = plan.reading?.tasks.size === 0 ? ". No task was found in it" : "";
    sandbox.emit({ type: "info", text: `${source.path} has changed, and was sent to the run${none}` });
  }
}

/** Sends the backlog after each edit, until the signal. It is planned afresh, so that it passes all that `up` checks. */
export async function keepSendingBacklog(
  sandbox: BasicSandbox,
  { path, replan }: HostBacklog,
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
      await sendBacklog(sandbox, await replan());
    } catch (error) {
      if (!signal.aborted)
        sandbox.emit({ type: "warning", text: `the run keeps the backlog that it has: ${explain(error)}` });
    }
  }
}

async function versionOf(path: string): Promise<string> {
  const own = await stat(path);
  const inside = own.isDirectory() ? await readdir(path, { recursive: true }) : [];
  const stats = [own, ...(await Promise.all(inside.map((name) => lstat(join(path, name)))))];
  return stats.map(({ ino, size, ctimeMs }) => `${ino} ${size} ${ctimeMs}`).join();
}
