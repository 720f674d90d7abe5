import { existsSync } from "node:fs";
import { messageOf } from "../../base/errors.js";
import { together } from "../../base/together.js";
import { loadConfig } from "../../config/load.js";
import { connectEngine } from "../../engines/connect.js";
import { sandboxFolder } from "../../git/repository.js";
import { pushProjectImages } from "../images.js";
import { loadProject } from "../load/project.js";
import type { UpRequest } from "../load/request.js";
import { makePlan, planRun } from "../plan/plan.js";
import { withLock } from "../store/lock.js";
import { recordEngine } from "../store/recorded-engine.js";
import { readFlags, rememberedFlags, rememberFlags, stillInForce, withRemembered } from "../store/remembered-flags.js";
import { checkEngine } from "./elsewhere.js";
import { ensureSandbox } from "./ensure.js";
import { observe, warnOfOtherOwner } from "./find.js";
import type { RunToFollow } from "./follow.js";
import { findHeldWorkers } from "./held-workers.js";
import { joinRun } from "./join.js";
import { awaitSetup } from "./journal.js";
import { Sandbox } from "./sandbox.js";
import { hostBacklog } from "./send/backlog.js";
import { sendProject } from "./send/project.js";
import { startPlanned } from "./start.js";
import { readSummary } from "./status.js";

/** `wasActive` says that the run was going on already. */
export type Started = RunToFollow & { wasActive: boolean };

/** Does whatever is missing for a run to be going on. A second call repairs, resumes or joins it. */
export async function up(sandbox: Sandbox, given: UpRequest): Promise<Started> {
  let findEndedRun: (() => Promise<number | undefined>) | undefined;
  const onWait = async () => {
    sandbox.inform(`waiting for another command to finish with ${sandbox.name}`);
    if (given.job !== "setup") findEndedRun = await watchForOtherRun(sandbox);
  };
  return withLock(sandbox, "containers", () => upLocked(sandbox, given, findEndedRun), onWait);
}

async function upLocked(
  sandbox: Sandbox,
  given: UpRequest,
  findEndedRun?: () => Promise<number | undefined>,
): Promise<Started> {
  const { engine, emit } = sandbox;
  // Observing comes first, because the flags that an existing sandbox remembers decide what is loaded.
  const [observed, active] = await together(observe(sandbox), sandbox.activeRun());
  await warnOfOtherOwner(sandbox, observed);
  await checkEngine(sandbox, observed);
  const remembered = await rememberedFlags(sandbox, observed);
  const request = withRemembered(given, remembered);
  if (active && active.run > 0) {
    return { ...(await joinRun(sandbox, request, { active, observed, remembered })), wasActive: true };
  }
  const ended = await findEndedRun?.();
  if (ended) {
    sandbox.inform(`the other command's run in ${sandbox.name} is over already, so none is started`);
    return { run: ended, since: 1, wasActive: false };
  }

  const [project, facts] = await together(loadProject(request), engine.facts());
  const plan = makePlan(project, facts, await findHeldWorkers(sandbox, project.workers.parallel));
  for (const notice of plan.notices) emit(notice);
  if (request.flags.pushImage) await pushProjectImages(engine, project, emit);
  if (active) await awaitSetup(sandbox);

  const ensured = await ensureSandbox(sandbox, project, plan, observed).catch(async (error: unknown) => {
    // A cluster keeps the volumes of a sandbox that could not start.
    const [left] = await Promise.allSettled([observe(sandbox)]);
    if (left.status === "fulfilled" && left.value) await recordEngine(sandbox);
    throw error;
  });
  await recordEngine(sandbox);
  const sync = await sendProject(sandbox, plan, project.secrets, ensured);
  await rememberFlags(sandbox, request.flags);
  const { run, since, watches } = await startPlanned(sandbox, plan, project.secrets, {
    ...ensured,
    facts,
    request: sync,
  });
  const watched = watches ? hostBacklog(request, project.job.backlog?.source) : undefined;
  return { run, since, wasActive: false, watched, synced: run > 0 && !plan.mount ? ensured.head.commit : undefined };
}

/** Connects to the engine. If none answers, a mistake in the project is still reported first. */
export async function openSandbox(request: UpRequest): Promise<Sandbox> {
  const engine = await connectEngine(request).catch(async (noEngine: unknown) => {
    await checkWithoutEngine(request).catch((mistake: unknown) => {
      request.emit({ type: "warning", text: messageOf(noEngine) });
      throw mistake;
    });
    throw noEngine;
  });
  return new Sandbox(engine, request.repository, request.name, request);
}

async function checkWithoutEngine(request: UpRequest): Promise<unknown> {
  const remembered = await readFlags(request);
  // A sandbox of the first release has its flags in a volume, and they may be what names the backlog.
  if (!remembered && existsSync(sandboxFolder(request.repository, request.name))) {
    return loadConfig(request.repository, request.env);
  }
  const flags = { ...request.flags, ...stillInForce(remembered ?? {}, request.flags) };
  return planRun(await loadProject({ ...request, flags }));
}

/**
 * Two `up`s at once mean one run, even if it is so short that the second finds it over. The returned function gives
 * the run that has ended by itself since this call, if there is one.
 */
async function watchForOtherRun(sandbox: Sandbox): Promise<() => Promise<number | undefined>> {
  const lastRun = async () => ((await observe(sandbox))?.agent ? readSummary(sandbox) : undefined);
  // The other command may be replacing or removing the container just now.
  const [before] = await Promise.allSettled([lastRun()]);
  return async () => {
    const after = await lastRun();
    if (before.status === "rejected" || !after?.stopReason || after.stopReason === "stopped") return undefined;
    return after.number === before.value?.number && before.value.stopReason ? undefined : after.number;
  };
}
