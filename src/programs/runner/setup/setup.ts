import { explain } from "../../../base/errors.js";
import { oneLine } from "../../../base/format.js";
import { together } from "../../../base/together.js";
import type { Job } from "../job.js";
import { gitList } from "../workspace/git.js";
import { addToRecord } from "../workspace/record.js";
import { writeCarriedFiles } from "../workspace/sent.js";
import { writeExcludes } from "../workspace/snapshot.js";
import { requireCommands } from "./commands.js";
import { shareDownloads } from "./download-cache.js";
import { ensureStep, groupIndependentSteps, runStep, SetupError } from "./steps.js";

/** The user's commands that have run since the container started. They have no check of their own. */
let commandsRun: string | undefined;

/** Brings the sandbox to where work can start, doing only what is needed. */
export async function setUp(job: Job, rolledBack = false): Promise<void> {
  await runSteps(job, rolledBack);
  const { ready, open, pending } = job.journal.state;
  // Unchecked work may have removed the command, and the loop rolls such work back.
  if (!ready && !open && pending === undefined) await requireCommands(job);
}

async function runSteps(job: Job, rolledBack: boolean): Promise<void> {
  const { carry, steps, setup } = job.spec;
  await writeCarriedFiles(carry, job.journal.state.good, rolledBack);
  await writeExcludes();
  // Downloads are made outside the workspace.
  const [, before] = await together(shareDownloads(job), untrackedFiles());
  try {
    for (const group of groupIndependentSteps(steps)) await ensureStep(job, group);
    if (commandsRun === JSON.stringify(setup)) return;
    for (const line of setup) await runStep(job, oneLine(line, 60), ["bash", "-o", "pipefail", "-c", line]);
    commandsRun = JSON.stringify(setup);
  } finally {
    await ignoreGenerated(new Set(before));
  }
}

/**
 * Restarts the servers that have died or were killed with the agent's processes, and returns whether there were any. A
 * server that cannot start has its data reset, so that it does not end the run.
 */
export async function ensureServices(job: Job): Promise<boolean> {
  let wasDown = false;
  try {
    for (const step of job.spec.steps) if (step.service && (await ensureStep(job, [step]))) wasDown = true;
    return wasDown;
  } catch (error) {
    if (!(error instanceof SetupError)) throw error;
    job.journal.notice("warning", `${explain(error)}\nIt ran before, so its data is reset.`);
    await setUpAfresh(job);
    return true;
  }
}

/** After a rollback, the database may hold the work of commits that are gone. */
export async function setUpAfresh(job: Job): Promise<void> {
  for (const step of job.spec.steps) if (step.resets) await runStep(job, `reset ${step.name}`, [step.script, "reset"]);
  commandsRun = undefined;
  await setUp(job, true);
}

function untrackedFiles(): Promise<string[]> {
  return gitList(["ls-files", "-z", "--others", "--exclude-standard"]);
}

/** Keeps what setup made, and the project does not ignore, out of the agent's commits. */
async function ignoreGenerated(before: Set<string>): Promise<void> {
  const [untracked, envFiles] = await together(untrackedFiles(), gitList(["ls-files", "-z", "--others", "--", ".env"]));
  const made = untracked.filter((path) => !before.has(path));
  // Only folders of dependencies go as a whole: the agent may have to add a file to any other.
  addToRecord("generated", [
    ...new Set(made.map((path) => /^(?:.*?\/)??(?:node_modules|vendor|\.venv)\//.exec(path)?.[0] ?? path)),
  ]);
  addToRecord("held", envFiles);
  await writeExcludes();
}
