import { explain, SandboxError, UsageError } from "../../base/errors.js";
import type { Emit } from "../../base/progress.js";
import { commitOf } from "../../git/git.js";
import { sandboxRef } from "../../git/names.js";
import { rescueRef } from "../../report/phrases.js";
import { isActive, type RunSummary } from "../../run/summary.js";
import type { ExportScope } from "../../wire/requests.js";
import { fetchLocked, responsiveRunner } from "../sandbox/fetch.js";
import type { BasicSandbox, Sandbox } from "../sandbox/sandbox.js";
import { readStatus } from "../sandbox/status.js";
import { withLock } from "../store/lock.js";
import { type SavedRuns, savedRunsSince, saveJournal, saveRecord } from "../store/saved-runs.js";
import type { ReportSource } from "./build.js";
import { sandboxRefs } from "./history.js";

/**
 * Copies a sandbox's journals to the host, where they outlast it. Undefined before its first run. Call it with the
 * lock on the volumes, and after a fetch, since it notes where the refs stand.
 */
export async function saveRunsLocked(sandbox: BasicSandbox): Promise<SavedRuns | undefined> {
  const { repository, name } = sandbox;
  const runner = await responsiveRunner(sandbox);
  const { runStarts = [], feedback = "" } = (await runner?.ask("history", {})) ?? {};
  const [since] = runStarts;
  if (!runner || !since) return undefined;
  const keptAt = new Date().toISOString();
  const folder = await savedRunsSince(repository, name, since);

  // Only the last journal that was copied can have grown since.
  const first = "record" in folder ? folder.record.runs : 1;
  for (let run = first; run <= runStarts.length; run++) {
    const { body, finish, close } = await runner.download("journal", { run });
    // A journal that was cut short must not replace the copy.
    const whole = async function* () {
      yield* body;
      await finish();
    };
    await saveJournal(folder, run, whole()).finally(close);
  }
  const refs = await sandboxRefs(repository, name);
  return saveRecord(folder, { v: 1, since, keptAt, removed: false, runs: runStarts.length, refs, feedback });
}

/** At the end of a run, so that its report can be read in the morning with no Docker. */
export async function saveRuns(sandbox: BasicSandbox): Promise<void> {
  await withLock(sandbox, "volumes", () => saveRunsLocked(sandbox)).catch(warnNotSaved(sandbox.emit));
}

/** For a command with another purpose, which should not fail over this. */
export function warnNotSaved(emit: Emit): (error: unknown) => undefined {
  return (error) => void emit({ type: "warning", text: `no copy of its report could be kept: ${explain(error)}` });
}

export function saveRunsBeforeRemoval(sandbox: Sandbox, force: boolean): Promise<SavedRuns | undefined> {
  const { name, emit } = sandbox;
  const refuse = (cause: unknown) => {
    throw new SandboxError(`${name} was not removed, because no copy of its report could be kept`, {
      cause,
      detail: explain(cause),
      remedy: `To remove it and lose the report: sandbox rm ${name} --force`,
    });
  };
  return saveRunsLocked(sandbox).catch(force ? warnNotSaved(emit) : refuse);
}

export function noRunYet(name: string, detail?: string): UsageError {
  return new UsageError(`${name} has no run yet`, { detail, remedy: `Start one: sandbox up ${name}` });
}

/** Brings a sandbox's journals and commits to the host, during a run those of `scope`. Undefined before its first run. */
export async function refresh(sandbox: Sandbox, scope: ExportScope = "commits"): Promise<ReportSource | undefined> {
  const { state, run } = await readStatus(sandbox);
  if (!run) return undefined;
  const isGoing = isActive(state);
  const fetch = () =>
    fetchLocked(sandbox, isGoing ? scope : "all").catch((error: unknown) => {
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
