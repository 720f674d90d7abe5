import { explain, SandboxError } from "../../base/errors.js";
import { list } from "../../base/format.js";
import { describeChanges } from "../../run/backlog/changes.js";
import type { ActiveRun } from "../../wire/replies.js";
import type { WatchedBacklog } from "../load/backlog.js";
import type { BasicSandbox } from "./sandbox.js";
import { sendBacklog } from "./send/backlog.js";

type Update = {
  /** Reads the backlog's files on this machine. It gives undefined where the run reads them itself. */
  reload(): Promise<WatchedBacklog | undefined>;
  retry?: boolean | undefined;
  only?: string[] | undefined;
};

/** What `up` does for the tasks of a run that is going on. Returns the files that it offered the run. */
export async function updateTasks(
  sandbox: BasicSandbox,
  { source, watches }: ActiveRun,
  { reload, retry, only = [] }: Update,
): Promise<WatchedBacklog | undefined> {
  // The runner of an earlier release does not name its source.
  if (!source && (retry || !watches)) {
    const what = watches ? "no --retry" : "no new backlog and no --retry";
    sandbox.warn(`an earlier release started this run, so it takes ${what}. The next run will`);
  }
  const orWarn = <T>(work: Promise<T>) =>
    work.catch((error: unknown) => {
      if (!(error instanceof SandboxError)) throw error;
      return void sandbox.warn(`the run keeps the backlog that it has: ${explain(error)}`);
    });

  const backlog = source?.from === "files" || (!source && watches) ? await orWarn(reload()) : undefined;
  if (backlog && (await sendBacklog(sandbox, backlog)) === "unchanged") sandbox.inform(unchanged(backlog.source.path));
  if (source?.from === "tracker") await orWarn(rereadTracker(sandbox, source.label));
  if (source && retry) await retryBlocked(sandbox, only);
  return backlog;
}

async function rereadTracker(sandbox: BasicSandbox, label: string): Promise<void> {
  const { changes } = await (await sandbox.runner()).ask("reread", {});
  const what = changes && describeChanges(changes);
  sandbox.inform(what ? `the run takes in ${label} (${what})` : unchanged(label));
}

async function retryBlocked(sandbox: BasicSandbox, only: string[]): Promise<void> {
  const ids = only.map((id) => id.replace(/^#(?=\d+$)/, ""));
  const { refused, reopened } = await (await sandbox.runner()).ask("retry", { only: ids });
  if (refused) sandbox.warn(`no task was reopened: ${refused}`);
  else if (reopened.length > 0) sandbox.inform(`reopened: ${list(reopened, 20)}`);
  else sandbox.inform(`no task is blocked${only.length > 0 ? ` among ${list(only)}` : ""}, so none was reopened`);
}

function unchanged(label: string): string {
  return `${label} has not changed since the run last read it`;
}
