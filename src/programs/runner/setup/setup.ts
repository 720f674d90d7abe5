import { explain } from "../../../base/errors.js";
import { oneLine } from "../../../base/format.js";
import { together } from "../../../base/together.js";
import type { Context } from "../member/context.js";
import { gitList } from "../workspace/git.js";
import { addToRecord, readRecord, restsOn, saveRecord } from "../workspace/record.js";
import { writeCarriedFiles } from "../workspace/sent.js";
import { writeExcludes } from "../workspace/snapshot.js";
import { shareDownloads } from "./download-cache.js";
import { RuinedService, resetServices, startServices } from "./services/index.js";
import { ensureStep, groupIndependentSteps, runStep, SetupError } from "./steps.js";

const SETUPS_RECORDED = 10;

/** The user's commands that have run since the container and the services started. They have no check of their own. */
let commandsRun: string | undefined;

/**
 * Brings the clone to where work can start, doing only what is needed. `again` runs the user's commands once more.
 * `afresh` also resets the databases and services, which may hold the work of commits that are gone.
 */
export async function setUp(
  context: Context,
  how: "needed" | "again" | "afresh",
  beforeCommands?: () => Promise<void>,
): Promise<void> {
  const { carry, steps, setup } = context.spec;
  const began = Date.now();
  const resets = how === "afresh" ? steps.filter((step) => step.resets) : [];
  if (how === "afresh") commandsRun = undefined;
  if (how === "afresh") await resetServices(context);
  for (const step of resets) await runStep(context, `reset ${step.name}`, [step.script, "reset"]);
  await writeCarriedFiles(carry, restsOn(), how === "afresh");
  await writeExcludes();
  // Downloads are made outside the workspace.
  const [, before, wereDown] = await together(shareDownloads(context), untrackedFiles(), startOrReset(context));
  if (wereDown) commandsRun = undefined;
  try {
    for (const group of groupIndependentSteps(steps)) {
      // An install starts from nothing, and so undoes what the commands have added to the dependencies.
      if ((await ensureStep(context, group)) && group.some(({ cache }) => cache)) commandsRun = undefined;
    }
    await beforeCommands?.();
    if (how === "needed" && commandsRun === JSON.stringify(setup)) return;
    for (const line of setup) await runStep(context, oneLine(line, 60), ["bash", "-o", "pipefail", "-c", line]);
    commandsRun = JSON.stringify(setup);
  } finally {
    await ignoreGenerated(new Set(before));
    recordSetup(began);
  }
}

/**
 * Restarts the servers that have died or were killed with the agent's processes, and returns whether there were any. A
 * server that cannot start has its data reset, so that it does not end the run.
 */
export async function ensureServices(context: Context): Promise<boolean> {
  try {
    let wasDown = await startServices(context);
    // A service may have come back without the data that the commands gave it.
    if (wasDown) await setUp(context, "again");
    for (const step of context.spec.steps) if (step.service && (await ensureStep(context, [step]))) wasDown = true;
    return wasDown;
  } catch (error) {
    if (!(error instanceof SetupError)) throw error;
    warnOfReset(context, error);
    await setUp(context, "afresh");
    return true;
  }
}

/** The user has no other way to be rid of a service's ruined data. */
async function startOrReset(context: Context): Promise<boolean> {
  try {
    return await startServices(context);
  } catch (error) {
    if (!(error instanceof RuinedService)) throw error;
    warnOfReset(context, error);
    await resetServices(context);
    return startServices(context);
  }
}

function warnOfReset({ log }: Context, error: SetupError): void {
  log.notice("warning", `${explain(error)}\nIt ran before, so its data is reset.`);
}

export function dependencyFolderOf(path: string): string | undefined {
  return /^(?:.*?\/)??(?:node_modules|vendor|\.venv)\//.exec(path)?.[0];
}

function untrackedFiles(): Promise<string[]> {
  return gitList(["ls-files", "-z", "--others", "--exclude-standard"]);
}

/** Keeps what setup made, and the project does not ignore, out of the agent's commits. */
async function ignoreGenerated(before: Set<string>): Promise<void> {
  const [untracked, envFiles] = await together(untrackedFiles(), gitList(["ls-files", "-z", "--others", "--", ".env"]));
  const made = untracked.filter((path) => !before.has(path));
  // Only folders of dependencies go as a whole: the agent may have to add a file to any other.
  addToRecord("generated", [...new Set(made.map((path) => dependencyFolderOf(path) ?? path))]);
  addToRecord("held", envFiles);
  await writeExcludes();
}

/** By these times, the agent's ignored files are told from those that setup has made. */
function recordSetup(from: number): void {
  const record = readRecord();
  saveRecord({ ...record, setups: [...(record.setups ?? []), { from, to: Date.now() }].slice(-SETUPS_RECORDED) });
}
