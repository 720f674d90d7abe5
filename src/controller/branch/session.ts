import { messageOf, SandboxError, UsageError } from "../../base/errors.js";
import { duration } from "../../base/format.js";
import { together } from "../../base/together.js";
import { time } from "../../config/values.js";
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
import { answerOrWithdraw, Withdrawn } from "./waiting.js";

const DEFAULT_WAIT = "30m";

/** What a front end gives a command that has the sandbox run its checks. */
export type Asking = {
  /** Outside a run, sandbox.yaml is loaded as for `up`. */
  approve: Approve;
  /** Gets the setup and the checks as they happen. */
  onEvent(event: RunEvent): unknown;
  /** How long a busy run may take to begin with a request, such as "90s". */
  wait?: string | undefined;
  /** It wraps the time in which the sandbox may change. Its signal withdraws the request. */
  interruptible: Interruptible;
};

export type BranchSession = { workspace: Workspace; ask(request: BranchRequest): Promise<BranchAnswer> };

/** Hands the runner a request, and gives the number of the job that is to answer it. */
type SubmitRequest = (request: BranchRequest) => Promise<number>;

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
  const patience = parseWait(asking.wait);
  const session = (open: () => Promise<SubmitRequest>, close?: () => Promise<void>) =>
    asking.interruptible(async (signal) => {
      const untouched = `Nothing has changed in ${name}.`;
      let state = untouched;
      try {
        const place = await open();
        const ask = async (request: BranchRequest) => {
          signal?.throwIfAborted();
          if (request.do !== "verify") state = `${name} may still carry out the request. See: sandbox report ${name}`;
          const waiting = { onEvent: asking.onEvent, patience, signal };
          const answer = await answerOrWithdraw(sandbox, await place(request), request, waiting).catch((error) => {
            if (error instanceof Withdrawn) state = `The request is withdrawn. ${untouched}`;
            throw error;
          });
          const isChange = request.do !== "verify" && ["done", "assigned"].includes(answer.outcome);
          state = isChange ? `It was too late to withdraw the request. ${name} answered: ${answer.why}` : untouched;
          return answer;
        };
        const result = await work({ workspace: await workspaceOf(sandbox), ask });
        await saveRuns(sandbox);
        return result;
      } finally {
        if (signal?.aborted) sandbox.inform(state);
        await close?.();
      }
    });
  const unlessRunning = async (): Promise<{ run: number } | { result: T }> => {
    // A run that the cluster is restarting would otherwise be taken for over, and ended.
    await sandbox.engine.awaitRestart?.(sandbox.identity, undefined);
    const [observed, active] = await together(observe(sandbox), sandbox.activeRun());
    refuseMounted(sandbox, observed);
    await warnOfOtherOwner(sandbox, observed);
    if (active?.run) return { run: active.run };
    if (active) await awaitSetup(sandbox);
    const start = await prepareJobs(sandbox, observed, asking);
    return { result: await session(start, observed?.agent?.isRunning ? undefined : () => stopAgain(sandbox)) };
  };
  const onWait = () => emit({ type: "info", text: `waiting for another command to finish with ${name}` });
  const outcome = await withLock(sandbox, "containers", unlessRunning, onWait);
  return "result" in outcome ? outcome.result : session(async () => placeInRun(sandbox, outcome.run, patience));
}

function parseWait(text = DEFAULT_WAIT): number {
  const { data, error } = time().safeParse(text);
  if (error) throw new UsageError(`--wait: ${error.issues[0]?.message}`);
  return data;
}

function placeInRun(sandbox: Sandbox, run: number, patience: number): SubmitRequest {
  const { name } = sandbox;
  return async (request) => {
    const { refused } = await (await sandbox.runner()).ask("branch", { request });
    if (refused) throw new SandboxError(`${name} did not take the request: ${refused}`, { remedy: "Try again." });
    sandbox.inform(`waiting for the run in ${name} to take the request up, for at most ${duration(patience)}`);
    return run;
  };
}

async function stopAgain(sandbox: Sandbox): Promise<void> {
  const { name } = sandbox;
  sandbox.inform(`stopping ${name} again`);
  await stopContainers(sandbox).catch((error: unknown) => {
    sandbox.warn(`${name} could not be stopped again: ${messageOf(error)}\nStop it: sandbox down ${name}`);
  });
}

/** Does all that needs no container. The function that it returns starts the sandbox. */
async function prepareJobs(sandbox: Sandbox, observed: Observed | undefined, { approve }: Asking) {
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
  return async (): Promise<SubmitRequest> => {
    const ensured = await ensureSandbox(sandbox, project, plan, observed);
    await sendProject(sandbox, plan, project.secrets, ensured);
    let jobs = 0;
    return async (request) => {
      // A cluster frees the other members soon after a job, and the user may have thought about a question since.
      if (jobs++ > 0) await engine.startMembers(sandbox.identity);
      const { run } = await startPlanned(sandbox, plan, project.secrets, { ...ensured, facts, request });
      return run;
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
