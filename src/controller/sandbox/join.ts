import { explain, SandboxError } from "../../base/errors.js";
import { asksToWatch, type Flags } from "../../config/flags.js";
import type { ActiveRun } from "../../wire/replies.js";
import type { RunAccess } from "../../wire/spec.js";
import { imageSource, pushPlanned } from "../images.js";
import { planRequest, type UpRequest } from "../load/request.js";
import type { Plan } from "../plan/plan.js";
import { describeFlags, rememberFlags } from "../store/remembered-flags.js";
import { proxySpec } from "./ensure.js";
import { observe } from "./find.js";
import type { RunToFollow } from "./follow.js";
import { latestIteration } from "./journal.js";
import { openProxy } from "./proxy.js";
import { checkCredentials } from "./run-access.js";
import type { Sandbox } from "./sandbox.js";
import { type HostBacklog, hostBacklog, sendBacklog } from "./send/backlog.js";
import { notifySettings, tryWebhooks } from "./start.js";

/** Applies what can change while a run is going on: the proxy's rules, the webhooks and a watched backlog. */
export async function joinRun(
  sandbox: Sandbox,
  request: UpRequest,
  active: ActiveRun,
  remembered: Flags,
): Promise<RunToFollow> {
  const { emit, flags } = request;
  if (flags.pushImage)
    await pushPlanned(sandbox.engine, await planRequest({ ...request, emit: () => undefined }), emit);
  emit({ type: "info", text: `a run is going on in ${sandbox.name}` });
  const plan = await reloadProxy(sandbox, request, active.access);
  const watched = plan && active.watches ? await refreshBacklog(sandbox, request) : undefined;
  if (plan) {
    await rememberFlags(sandbox, flags);
    const asksForMore =
      describeFlags(flags) !== describeFlags(remembered) ||
      flags.only?.length ||
      flags.retry ||
      flags.withChanges ||
      (asksToWatch(flags) && !active.watches) ||
      (await observe(sandbox))?.agent?.image !== plan.images.agent.tag;
    if (asksForMore) emit({ type: "warning", text: "this run keeps the image, flags and limits that it started with" });
  }
  return { run: active.run, since: await latestIteration(sandbox, active), watched };
}

/** The rules are today's, but the models, the tracker and the layers' hosts are those that the run started with. */
async function reloadProxy(
  sandbox: Sandbox,
  request: UpRequest,
  access: RunAccess | undefined,
): Promise<Plan | undefined> {
  const { engine, identity, emit } = sandbox;
  const isServing = async () => (await engine.openProxy(identity))?.isServing === true;
  // Where the run says what it needs, today's backlog is not read. Otherwise today's plan for a run has to do.
  const flags = { ...request.flags, loop: access === undefined };
  let plan: Plan;
  try {
    plan = await planRequest({ ...request, flags }, access);
    if (access) checkCredentials(access, plan);
  } catch (error) {
    if (!(error instanceof SandboxError)) throw error;
    emit({ type: "warning", text: `the run and its proxy stay as they are: ${explain(error)}` });
    if (!(await isServing()))
      emit({ type: "warning", text: "the proxy is down, so the run reaches no host until that is mended" });
    return undefined;
  }
  if (access || !(await isServing())) await repairProxy(sandbox, plan);
  else emit({ type: "info", text: "an earlier release started this run, so its proxy keeps its rules" });
  return plan;
}

async function repairProxy(sandbox: Sandbox, plan: Plan): Promise<void> {
  const { engine, identity, emit } = sandbox;
  await engine.images.ensure(plan.images.proxy, imageSource(plan), emit);
  await engine.ensureProxy(identity, proxySpec(plan));
  const proxy = await openProxy(sandbox);
  await proxy.configure({ policy: plan.walls.policy });
  await tryWebhooks(sandbox, notifySettings(plan), proxy.keys.runnerToken);
}

async function refreshBacklog(sandbox: Sandbox, request: UpRequest): Promise<HostBacklog | undefined> {
  const flags = { ...request.flags, loop: true, watch: true };
  const plan = await planRequest({ ...request, flags, emit: () => undefined }).catch((error: unknown) => {
    if (!(error instanceof SandboxError)) throw error;
    sandbox.emit({ type: "warning", text: `the run keeps the backlog that it has: ${explain(error)}` });
  });
  if (!plan) return undefined;
  await sendBacklog(sandbox, plan);
  return hostBacklog(request, plan);
}
