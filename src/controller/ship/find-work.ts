import { explain, SandboxError } from "../../base/errors.js";
import { count } from "../../base/format.js";
import { openRepository, type Repository } from "../../git/repository.js";
import type { Target } from "../api/results.js";
import { findElsewhere, refuseElsewhere } from "../sandbox/elsewhere.js";
import { fetchWork } from "../sandbox/fetch.js";
import { listWithEngine, onlyOne, preferBranch } from "../sandbox/find.js";
import { checkName } from "../sandbox/name.js";
import type { Sandbox } from "../sandbox/sandbox.js";
import { fetchedNames, readMergeInputs, type SavedMergeInputs } from "../store/merge-inputs.js";

/** A sandbox's checked work, on the host. `sandboxes` are all that the repository has. */
export type FetchedWork = { repository: Repository; name: string; inputs: SavedMergeInputs; sandboxes: Sandbox[] };

/** Fetches the work. If the sandbox has been removed, or its engine is off or not the chosen one, this returns what was last fetched. */
export async function findWork(context: Target): Promise<FetchedWork> {
  const { name: given, emit } = context;
  if (given !== undefined) checkName(given);
  const repository = await openRepository(context.cwd);
  const fetched = await fetchedNames(repository);
  const { engine, sandboxes } = await listWithEngine(context).catch((error: unknown) => {
    if (!(error instanceof SandboxError) || !fetched.some((name) => name === (given ?? name))) throw error;
    emit({ type: "warning", text: `this is the work as it was last fetched, because ${error.message}` });
    return { engine: undefined, sandboxes: [] };
  });
  const existing = sandboxes.map(({ identity }) => identity.name);
  const isKnown = [...existing, ...fetched].some((name) => name === (given ?? name));
  if (engine && !isKnown) await refuseElsewhere(engine, repository, given);
  const name = choose(repository, given, existing, fetched);
  await using sandbox = sandboxes[existing.indexOf(name)];
  if (sandbox) await fetchChecked(sandbox);
  const elsewhere = engine && !sandbox ? await findElsewhere({ repository, name, engine }) : undefined;
  if (elsewhere) {
    const text = `this is the work as it was last fetched, because ${elsewhere.where}\n${elsewhere.remedy}`;
    emit({ type: "warning", text });
  }
  const inputs = await readMergeInputs(repository, name);
  if (inputs) return { repository, name, inputs, sandboxes };
  throw new SandboxError(`${name} has no work yet`, { remedy: `Start it: sandbox up ${name}` });
}

function choose(repository: Repository, given: string | undefined, existing: string[], fetched: string[]): string {
  const all = [...new Set([...existing, ...fetched])];
  const unnamed = preferBranch(existing.length > 0 ? existing : fetched, repository, (name) => name);
  const meant = given === undefined ? unnamed : all.filter((name) => name === given);
  const known = all.map((name) => (existing.includes(name) ? name : `${name} (fetched earlier)`));
  return onlyOne(meant, given, known);
}

async function fetchChecked(sandbox: Sandbox): Promise<void> {
  const fetched = await fetchWork(sandbox, "commits").catch(async (error: unknown) => {
    if (!(error instanceof SandboxError)) throw error;
    const goodWork = await fetchWork(sandbox, "checked");
    sandbox.warn(`the commits after the last good one could not be fetched: ${explain(error)}`);
    return goodWork;
  });
  if (await sandbox.activeRun())
    sandbox.inform(`${sandbox.name} is still at work; this is what it has finished so far`);
  if (fetched?.unchecked) {
    sandbox.inform(`left out: ${count(fetched.unchecked, "unchecked commit")}, at ${fetched.head}`);
  }
}
