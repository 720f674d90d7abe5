import { SandboxError, UsageError } from "../../base/errors.js";
import { together } from "../../base/together.js";
import { findBacklog } from "../../config/backlog-files.js";
import { carriedBy } from "../../config/carry.js";
import { type FileSource, readFileSource, readSentFiles } from "../../controller/load/sent-files.js";
import { noCleanChecks } from "../../controller/load/workers.js";
import { awaitSetup } from "../../controller/sandbox/journal.js";
import { sendEnvironment } from "../../controller/sandbox/send/project.js";
import { headContent } from "../../controller/sandbox/send/submodules-and-lfs.js";
import { syncRun } from "../../controller/sandbox/send/sync-during-run.js";
import { sentPaths } from "../../controller/sandbox/send/upload.js";
import { ensureWorkspace } from "../../controller/sandbox/send/workspace.js";
import { startRun } from "../../controller/sandbox/start.js";
import { updateTasks } from "../../controller/sandbox/steer-backlog.js";
import { START_PROJECT } from "../../engines/compose/compose-engine.js";
import { isMounted, type Repository } from "../../git/repository.js";
import type { LoopSpec, OnRed, RunSpec } from "../../wire/spec.js";
import type { Control } from "./control.js";

export type StartFlags = {
  loop: boolean;
  retry?: boolean;
  withChanges?: boolean;
  onRed?: OnRed;
  interactive?: boolean;
};

/** Starts setup or the loop, or gives the run that is going on. */
export async function start(control: Control, flags: StartFlags) {
  const { sandbox, plan, keys, notify } = control;
  const { name, repository, emit } = sandbox;
  if (!keys) throw new SandboxError("the proxy has not started", { remedy: START_PROJECT });
  // `git add` would enter a repository that an agent has put into the tree, and run its filters.
  if (flags.withChanges && (await isMounted(repository)))
    throw new UsageError("--with-changes cannot be used in a mounted tree");
  const before = await sandbox.activeRun();
  if (before?.run) {
    emit({ type: "info", text: `a run is going on in ${name}, and keeps the settings that it started with` });
    const path = before.source?.label ?? "";
    const reload = async () => ({ source: await readBacklog(repository, path), isEmpty: false });
    await updateTasks(sandbox, before, { reload, retry: flags.retry });
    return { ...before, synced: await syncRun(sandbox) };
  }
  if (before) await awaitSetup(sandbox);
  if (flags.loop) emit(noCleanChecks("a Compose project"));

  const carried = await Promise.all(plan.carry.map((item) => carriedBy(repository, item)));
  // A link that has taken an approved file's place would lead to one that nobody approved.
  const approved = carried.flat().filter(({ path, real }) => path === real);
  const carry = await readSentFiles(repository, approved, process.env);
  const planned = plan.spec.work;
  const work: RunSpec["work"] = flags.loop
    ? await withBacklog(repository, planned.job === "loop" ? withFlags(planned, flags) : planned)
    : { job: "setup" };
  const spec = { ...plan.spec, runnerToken: keys.runnerToken, notify, carry, work };

  const [inventory, head] = await together(
    sendEnvironment(sandbox, plan.surroundings, keys.ca),
    headContent(repository),
  );
  const request = await ensureWorkspace(
    sandbox,
    { sent: sentPaths(spec), withChanges: flags.withChanges === true },
    { inventory, head },
  );
  const tests = plan.proofs.map((test) => {
    return { ...test, renew: `Put a valid ${test.variable} in .env, then: docker compose up -d --force-recreate` };
  });
  const started = await startRun(sandbox, { ...spec, request }, { tests, restartProxy: START_PROJECT });
  return { ...started, synced: started.run > 0 ? head.commit : undefined };
}

function withFlags(work: LoopSpec, flags: StartFlags): LoopSpec {
  const onRed = flags.onRed ?? work.policy.onRed ?? (flags.interactive ? "stop" : undefined);
  return { ...work, retry: flags.retry, policy: { ...work.policy, onRed } };
}

async function withBacklog(repository: Repository, work: RunSpec["work"]): Promise<RunSpec["work"]> {
  if (work.job !== "loop" || work.source.from !== "files") return work;
  return { ...work, source: await readBacklog(repository, work.source.path) };
}

async function readBacklog(repository: Repository, path: string): Promise<FileSource> {
  const found = await findBacklog(repository, path);
  const link = [found.at, ...found.files].find(({ path, real }) => path !== real);
  if (link) throw new UsageError(`${link.path} has become a link to ${link.real}, which nobody has approved`);
  return readFileSource(repository, found, process.env);
}
