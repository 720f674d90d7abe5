import { SandboxError, UsageError } from "../../base/errors.js";
import { findBacklog } from "../../config/backlog-files.js";
import { reopenedTasks } from "../../config/backlog-reopened.js";
import { carriedBy, readCarried } from "../../config/carry.js";
import { awaitSetup } from "../../controller/sandbox/journal.js";
import { sendEnvironment } from "../../controller/sandbox/send/project.js";
import { sentPaths } from "../../controller/sandbox/send/upload.js";
import { ensureWorkspace } from "../../controller/sandbox/send/workspace.js";
import { startRun } from "../../controller/sandbox/start.js";
import { isMounted } from "../../controller/store/mounted.js";
import { START_PROJECT } from "../../engines/compose/compose-engine.js";
import type { Repository } from "../../git/repository.js";
import { withCommittedLineEnds } from "../../git/sent-files.js";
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
    emit({ type: "info", text: `a run is going on in ${name}, and keeps what it started with` });
    return before;
  }
  if (before) await awaitSetup(sandbox);

  const carried = await Promise.all(plan.carry.map((item) => carriedBy(repository, item)));
  // A link that has taken an approved file's place would lead to one that nobody approved.
  const onDisk = await readCarried(
    repository,
    carried.flat().filter(({ path, real }) => path === real),
  );
  const carry = await withCommittedLineEnds(repository, onDisk, process.env);
  const planned = plan.spec.work;
  const work: RunSpec["work"] = flags.loop
    ? await withBacklog(repository, planned.job === "loop" ? withFlags(planned, flags) : planned)
    : { job: "setup" };
  const spec = { ...plan.spec, runnerToken: keys.runnerToken, notify, carry, work };

  const sides = await sendEnvironment(sandbox, plan.surroundings, keys.ca);
  await ensureWorkspace(sandbox, { sent: sentPaths(spec), withChanges: flags.withChanges === true }, sides);
  const tests = plan.proofs.map((test) => {
    return { ...test, renew: `Put a valid ${test.variable} in .env, then: docker compose up -d --force-recreate` };
  });
  return startRun(sandbox, spec, { tests, restartProxy: START_PROJECT });
}

function withFlags(work: LoopSpec, flags: StartFlags): LoopSpec {
  const onRed = flags.onRed ?? work.policy.onRed ?? (flags.interactive ? "stop" : undefined);
  return { ...work, retry: flags.retry, policy: { ...work.policy, onRed } };
}

async function withBacklog(repository: Repository, work: RunSpec["work"]): Promise<RunSpec["work"]> {
  if (work.job !== "loop" || work.source.from !== "files") return work;
  const read = await findBacklog(repository, work.source.path);
  const { backlog, files: found, at } = read;
  const link = [at, ...found].find(({ path, real }) => path !== real);
  if (link) throw new UsageError(`${link.path} has become a link to ${link.real}, which nobody has approved`);
  const onDisk = found.map(({ path, executable }) => {
    return { path, executable, base64: backlog.files.get(path)?.toString("base64") ?? "" };
  });
  const files = await withCommittedLineEnds(repository, onDisk, process.env);
  const reopened = await reopenedTasks(repository, read);
  return { ...work, source: { from: "files", path: backlog.path, files, reopened } };
}
