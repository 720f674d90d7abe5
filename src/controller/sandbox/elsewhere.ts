import { UsageError } from "../../base/errors.js";
import type { Emit } from "../../base/progress.js";
import type { Engine, Observed } from "../../engines/engine.js";
import { namesWithFolder, type Repository } from "../../git/repository.js";
import { engineFile, type OnEngine, readOtherEngine } from "../store/recorded-engine.js";
import type { Sandbox } from "./sandbox.js";

// What a command says of a sandbox that is on another engine than the chosen one.

export async function findElsewhere(sandbox: OnEngine): Promise<{ where: string; remedy: string } | undefined> {
  const other = await readOtherEngine(sandbox);
  if (!other) return undefined;
  const choice = other.toLowerCase();
  return {
    where: `${sandbox.name} is on ${other}, and this command uses ${sandbox.engine.name}`,
    remedy: `Add --engine ${choice}, or set SANDBOX_ENGINE=${choice}.`,
  };
}

/** For a command that has found no sandbox: throws where the named one, or with no name any, is on another engine. */
export async function refuseElsewhere(
  engine: Engine,
  repository: Repository,
  given: string | undefined,
): Promise<void> {
  for (const name of given === undefined ? await namesWithFolder(repository) : [given]) {
    const found = await findElsewhere({ repository, name, engine });
    if (found) throw new UsageError(found.where, { remedy: found.remedy });
  }
}

/** For a command that would pass over these in silence. With no name, it looks at all of the repository's sandboxes. */
export async function warnOfElsewhere(
  engine: Engine,
  repository: Repository,
  emit: Emit,
  given?: string,
): Promise<void> {
  for (const name of given === undefined ? await namesWithFolder(repository) : [given]) {
    const found = await findElsewhere({ repository, name, engine });
    if (found) emit({ type: "warning", text: `${found.where}\n${found.remedy}` });
  }
}

/** Sandboxes of one name would share the branch, the refs and the flags, so `up` makes no second one. */
export async function checkEngine(sandbox: Sandbox, observed: Observed | undefined): Promise<void> {
  const found = await findElsewhere(sandbox);
  if (!found) return;
  const { name, branch } = sandbox;
  if (observed) return sandbox.warn(`another ${found.where}. The two share ${branch}, so remove one of them`);
  throw new UsageError(found.where, {
    detail: `A second ${name} would take over ${branch}.`,
    remedy: `${found.remedy}\nTo move, merge and remove it there, or choose another name. If it is gone, delete ${engineFile(sandbox)}`,
  });
}
