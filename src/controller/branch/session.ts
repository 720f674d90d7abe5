import { messageOf, SandboxError, UsageError } from "../../base/errors.js";
import { together } from "../../base/together.js";
import type { Observed } from "../../engines/engine.js";
import type { RunEvent } from "../../run/events.js";
import type { BranchAnswer, BranchRequest } from "../../wire/branch-request.js";
import type { Interruptible } from "../api/results.js";
import { ensureImages } from "../images.js";
import { loadProject } from "../load/project.js";
import type { UpRequest } from "../load/request.js";
import { makePlan } from "../plan/plan.js";
import { saveRuns } from "../report/save-runs.js";
import { stopContainers } from "../sandbox/down.js";
import { ensureSandbox } from "../sandbox/ensure.js";
import { observe, warnOfOtherOwner } from "../sandbox/find.js";
import { awaitSetup } from "../sandbox/journal.js";
import type { Sandbox } from "../sandbox/sandbox.js";
import { sendProject } from "../sandbox/send/project.js";
import type { Workspace } from "../sandbox/send/sync.js";
import { startPlanned } from "../sandbox/start.js";
import type { Approve } from "../store/approvals.js";
import { withLock } from "../store/lock.js";
import { rememberedFlags } from "../store/remembered-flags.js";
import { awaitAnswer } from "./answer.js";

/** What a front end gives a command that has the sandbox run its checks. */
export type Asking = {
  /** Outside a run, sandbox.yaml is loaded as for `up`. */
  approve: Approve;
  /** Gets the setup and the checks as they happen. */
  onEvent(event: RunEvent): unknown;
  /** It wraps the time for which a stopped sandbox is started. */
  interruptible?: Interruptible;
};

export type BranchSession = { workspace: Workspace; ask(request: BranchRequest): Promise<BranchAnswer> };

/**
 * Lets `work` make requests about the sandbox's branch. A run that is going on answers them. Otherwise each is a job of
 * its own, for which a stopped sandbox is started, and then stopped again.
 */
export async function withBranch<T>(
  sandbox: Sandbox,
  asking: Asking,
  work: (session: BranchSession) => Promise<T>,
): Promise<T> {
  const { name, emit } = sandbox;
  const interruptible: Interruptible = asking.interruptible ?? ((work) => work());
  const use = async (ask: BranchSession["ask"]) => {
    const result = await work({ workspace: await workspaceOf(sandbox), ask });
    await saveRuns(sandbox);
    return result;
  };
  const unlessRunning = async (): Promise<{ run: number } | { result: T }> => {
    const [observed, active] = await together(observe(sandbox), sandbox.activeRun());
    refuseMounted(sandbox, observed);
    await warnOfOtherOwner(sandbox, observed);
    if (active?.run) return { run: active.run };
    if (active) await awaitSetup(sandbox);
    const startJobs = await prepareJobs(sandbox, observed, asking);
    if (observed?.agent?.isRunning) return { result: await use(await startJobs()) };
    return interruptible(async (signal) => {
      try {
        return { result: await use(await startJobs(signal)) };
      } finally {
        await stopContainers(sandbox).catch((error: unknown) => {
          sandbox.warn(`${name} could not be stopped again: ${messageOf(error)}\nStop it: sandbox down ${name}`);
        });
      }
    });
  };
  const onWait = () => emit({ type: "info", text: `waiting for another command to finish with ${name}` });
  const outcome = await withLock(sandbox, "containers", unlessRunning, onWait);
  return "result" in outcome ? outcome.result : use((request) => askRun(sandbox, outcome.run, request, asking));
}

async function askRun(sandbox: Sandbox, run: number, request: BranchRequest, { onEvent }: Asking) {
  const { refused } = await (await sandbox.runner()).ask("branch", { request });
  if (refused) throw new SandboxError(`${sandbox.name} did not take the request: ${refused}`, { remedy: "Try again." });
  sandbox.inform(`waiting for the run in ${sandbox.name} to answer`);
  return awaitAnswer(sandbox, run, request, onEvent);
}

/** Does all that needs no container. The function that it returns starts the sandbox. */
async function prepareJobs(sandbox: Sandbox, observed: Observed | undefined, { approve, onEvent }: Asking) {
  const { repository, name, env, emit, engine } = sandbox;
  const flags = await rememberedFlags(sandbox, observed);
  const call: UpRequest = {
    repository,
    name,
    cwd: repository.root,
    env,
    emit,
    approve,
    flags,
    job: "branch",
    mode: "run",
  };
  const [project, facts] = await together(loadProject(call), engine.facts());
  const plan = makePlan(project, facts);
  for (const notice of project.job.notices) emit(notice);
  await ensureImages(engine, project, emit);
  return async (signal?: AbortSignal): Promise<BranchSession["ask"]> => {
    const ensured = await ensureSandbox(sandbox, project, plan, observed);
    await sendProject(sandbox, plan, project.secrets, ensured);
    return async (request) => {
      signal?.throwIfAborted();
      const { run } = await startPlanned(sandbox, plan, project.secrets, { ...ensured, facts, request });
      return awaitAnswer(sandbox, run, request, onEvent, signal);
    };
  };
}

async function workspaceOf(sandbox: Sandbox): Promise<Workspace> {
  const { workspace } = await (await sandbox.runner()).ask("inventory", {});
  if (workspace) return workspace;
  throw new SandboxError(`${sandbox.name} has no workspace yet`, { remedy: `Start it: sandbox up ${sandbox.name}` });
}

function refuseMounted({ name }: Sandbox, observed: Observed | undefined): void {
  if (observed?.mountedTree === undefined) return;
  throw new UsageError(`${name} mounts a working tree, so it has no branch of its own to sync, verify or revert`, {
    remedy: "Its commits are on your branch. To take one back: git revert",
  });
}
