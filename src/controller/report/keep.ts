import { explain, SandboxError } from "../../base/errors.js";
import { wholeLines } from "../../base/lines.js";
import type { Emit } from "../../base/progress.js";
import { findAgent } from "../../engines/docker/agent-container.js";
import { copyOut, readFileOut } from "../../engines/docker/client/archive.js";
import { withReader } from "../../engines/docker/reader.js";
import { parseEvent } from "../../run/events.js";
import { journalFile, STATE } from "../../wire/paths.js";
import type { Sandbox } from "../sandbox/sandbox.js";
import { withLock } from "../store/lock.js";
import { type Kept, saveJournal, saveRecord, shelfFor } from "../store/saved-runs.js";
import { sandboxRefs } from "./history.js";

/**
 * Copies a sandbox's journals to the host, where they outlast it. Undefined before its first run. Call it with the
 * lock on the volumes, and after a fetch, since it notes where the refs stand.
 */
export async function keepLocked(sandbox: Sandbox): Promise<Kept | undefined> {
  const agent = await findAgent(sandbox);
  return agent ? copyRuns(sandbox, agent.id) : withReader(sandbox, (container) => copyRuns(sandbox, container));
}

/** At the end of a run, so that its report can be read in the morning with no Docker. */
export async function keepRuns(sandbox: Sandbox, emit: Emit): Promise<void> {
  await withLock(sandbox, "volumes", () => keepLocked(sandbox)).catch(warnUnkept(emit));
}

/** For a command with another purpose, which should not fail over this. */
export function warnUnkept(emit: Emit): (error: unknown) => undefined {
  return (error) => void emit({ type: "warning", text: `no copy of its report could be kept: ${explain(error)}` });
}

export function keepBeforeRemoval(sandbox: Sandbox, force: boolean, emit: Emit): Promise<Kept | undefined> {
  const { name } = sandbox.identity;
  const refuse = (cause: unknown) => {
    throw new SandboxError(`${name} was not removed, because no copy of its report could be kept`, {
      cause,
      detail: explain(cause),
      remedy: `To remove it and lose the report: sandbox rm ${name} --force`,
    });
  };
  return keepLocked(sandbox).catch(force ? warnUnkept(emit) : refuse);
}

export async function noteRemoval(kept: Kept | undefined): Promise<void> {
  if (kept) await saveRecord(kept, { ...kept.record, removed: true });
}

async function copyRuns(sandbox: Sandbox, container: string): Promise<Kept | undefined> {
  const { engine, repository, identity } = sandbox;
  const since = await startOf(sandbox, container, 1);
  if (!since) return undefined;
  const keptAt = new Date().toISOString();
  const shelf = await shelfFor(repository, identity.name, since);

  // Only the last that was copied can have grown since.
  let runs = "record" in shelf ? shelf.record.runs - 1 : 0;
  do {
    runs += 1;
    for await (const { content } of copyOut(engine, container, journalFile(runs)))
      await saveJournal(shelf, runs, content);
  } while (await startOf(sandbox, container, runs + 1));

  const feedback = (await readFileOut(engine, container, `${STATE}/feedback.md`))?.toString() ?? "";
  const refs = await sandboxRefs(repository, identity.name);
  return saveRecord(shelf, { v: 1, since, keptAt, removed: false, runs, refs, feedback });
}

/** Undefined where there is no such run, or a kill left its journal empty. */
async function startOf({ engine }: Sandbox, container: string, run: number): Promise<string | undefined> {
  for await (const { content } of copyOut(engine, container, journalFile(run))) {
    for await (const line of wholeLines(content)) return parseEvent(line).time;
  }
  return undefined;
}
