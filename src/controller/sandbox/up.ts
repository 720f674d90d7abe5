import { existsSync } from "node:fs";
import { messageOf } from "../../base/errors.js";
import { loadConfig } from "../../config/load.js";
import { connect } from "../../engines/docker/client/connection.js";
import { sandboxFolder } from "../../git/repository.js";
import type { Plan } from "../plan/plan.js";
import { planRequest, readRequest, type UpOptions, type UpRequest } from "../plan/request.js";
import { withLock } from "../store/lock.js";
import { describeFlags, recallFlags, rememberFlags } from "../store/remembered-flags.js";
import { expectingRequests } from "./agent/relay.js";
import { activeRun } from "./agent/runner.js";
import { applyPlan, pushPlanned, startJob } from "./apply.js";
import { type EndedMeanwhile, noteLastRun } from "./concurrent-up.js";
import { joinRun } from "./join.js";
import { awaitRun, currentStretch } from "./journal.js";
import { describeOwner, findOtherOwner, howToSeparate } from "./owner.js";
import { recordAccess } from "./run-access.js";
import { type Sandbox, sandboxNamed } from "./sandbox.js";
import { type HostBacklog, sentBacklog } from "./send/backlog.js";

export type { UpOptions };

/** A run to follow, and the `seq` of the first event that is news. Run 0 is setup alone. */
export type Started = {
  sandbox: Sandbox;
  run: number;
  since: number;
  wasActive: boolean;
  /** For a run that watches a backlog on this machine. */
  watched?: HostBacklog | undefined;
};

/** Does whatever is missing for a run to be going on. A second call repairs, resumes or re-attaches. */
export async function up(options: UpOptions): Promise<Started> {
  const { emit } = options;
  const request = await readRequest(options);
  const sandbox = sandboxNamed(await connectAfterPlan(request), request.repository, request.name, emit);
  const owner = await findOtherOwner(sandbox);
  if (owner) emit({ type: "warning", text: `${describeOwner(sandbox, owner)}\n${howToSeparate(sandbox)}` });
  let ended: EndedMeanwhile | undefined;
  const onWait = async () => {
    emit({ type: "info", text: `waiting for another command to finish with ${request.name}` });
    if (request.flags.loop !== false && request.flags.audit === undefined) ended = await noteLastRun(sandbox);
  };
  return withLock(sandbox, "containers", () => bringUp(sandbox, request, ended), onWait);
}

/** Adds the flags that the sandbox remembers. */
export async function recall(sandbox: Sandbox, request: UpRequest): Promise<UpRequest> {
  const recalled = await recallFlags(sandbox, request.flags);
  const text = describeFlags(recalled);
  if (text) request.emit({ type: "info", text: `remembered from before: ${text}` });
  return { ...request, flags: { ...request.flags, ...recalled } };
}

/** With no Docker, a mistake in the config still comes first, unless the flags that Docker remembers could explain it. */
export async function connectAfterPlan(request: UpRequest) {
  const { repository, name, env, emit } = request;
  try {
    return await connect(env);
  } catch (noEngine) {
    const mayHaveFlags = existsSync(sandboxFolder(repository, name));
    const checking = mayHaveFlags ? loadConfig(repository, env) : planRequest({ ...request, emit: () => undefined });
    await checking.catch((error: unknown) => {
      emit({ type: "warning", text: messageOf(noEngine) });
      throw error;
    });
    throw noEngine;
  }
}

async function bringUp(sandbox: Sandbox, given: UpRequest, ended?: EndedMeanwhile): Promise<Started> {
  const [request, active] = await Promise.all([recall(sandbox, given), activeRun(sandbox)]);
  if (active && active.run > 0) {
    if (request.flags.pushImage)
      await pushPlanned(sandbox.engine, await planRequest({ ...request, emit: () => undefined }), request.emit);
    const plan = await joinRun(sandbox, request, active.watches === true);
    const watched = plan && hostBacklog(request, plan);
    return { sandbox, run: active.run, since: await currentStretch(sandbox, active), wasActive: true, watched };
  }
  const over = await ended?.();
  if (over) {
    request.emit({
      type: "info",
      text: `the other command's run in ${request.name} is over already, so none is started`,
    });
    return { sandbox, run: over, since: 1, wasActive: false };
  }
  const plan = await planRequest(request);
  if (request.flags.pushImage) await pushPlanned(sandbox.engine, plan, request.emit);
  if (active) {
    request.emit({ type: "info", text: "waiting for the setup that is going on" });
    await awaitRun(sandbox, active.run);
  }
  // The surroundings, the clone and the start.
  const { run, since, watches } = await expectingRequests(sandbox, 3, async (sandbox) => {
    const runnerToken = await applyPlan(sandbox, plan, request.emit);
    await Promise.all([rememberFlags(sandbox, request.flags), recordAccess(sandbox, plan)]);
    return startJob(sandbox, plan, runnerToken);
  });
  return { sandbox, run, since, wasActive: false, watched: watches ? hostBacklog(request, plan) : undefined };
}

function hostBacklog(request: UpRequest, plan: Plan): HostBacklog | undefined {
  const source = sentBacklog(plan);
  // Nobody may be there to ask, and --trust was given for the files as they were then.
  const unattended = {
    ...request,
    flags: { ...request.flags, only: [], watch: true },
    approve: async () => false,
    emit: () => undefined,
  };
  return source && { path: source.path, replan: () => planRequest(unattended) };
}
