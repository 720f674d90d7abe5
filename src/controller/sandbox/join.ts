import { explain, SandboxError } from "../../base/errors.js";
import { asksToWatch } from "../../config/flags.js";
import { findAgent } from "../../engines/docker/agent-container.js";
import { isServing } from "../../engines/docker/proxy-control.js";
import type { Plan } from "../plan/plan.js";
import { planRequest, type UpRequest } from "../plan/request.js";
import { describeFlags, recallFlags, rememberFlags } from "../store/remembered-flags.js";
import { repairProxy } from "./apply.js";
import { checkCredentials, readAccess } from "./run-access.js";
import type { Sandbox } from "./sandbox.js";
import { sendBacklog } from "./send/backlog.js";

/** Applies what can change under a run. Of a run that watches, gives the plan that has its backlog. */
export async function joinRun(sandbox: Sandbox, request: UpRequest, watches: boolean): Promise<Plan | undefined> {
  const { emit, flags } = request;
  emit({ type: "info", text: `a run is going on in ${request.name}` });
  const plan = await reloadProxy(sandbox, request);
  if (!plan) return undefined;
  const watched = watches ? await refreshBacklog(sandbox, request) : undefined;

  const before = await recallFlags(sandbox, {});
  // Whether the tree is mounted was settled when the sandbox was made.
  await rememberFlags(sandbox, { ...flags, mount: before.mount });
  if (
    describeFlags(flags) !== describeFlags(before) ||
    flags.only?.length ||
    flags.retry ||
    (asksToWatch(flags) && !watches) ||
    flags.withChanges ||
    (await findAgent(sandbox))?.image !== plan.images.agent.tag
  ) {
    emit({ type: "warning", text: "this run keeps the image, flags and limits that it started with" });
  }
  return watched;
}

/** The rules are today's, but the models, the tracker and the layers' hosts are those that the run started with. */
async function reloadProxy(sandbox: Sandbox, request: UpRequest): Promise<Plan | undefined> {
  const { engine, identity } = sandbox;
  const { emit } = request;
  const running = await readAccess(sandbox);
  // What the run needs is known, so today's backlog is not read. Else today's plan for a run has to stand in for it.
  const flags = { ...request.flags, loop: running === undefined };
  let plan: Plan;
  try {
    plan = await planRequest({ ...request, flags }, running);
    if (running) checkCredentials(running, plan);
  } catch (error) {
    if (!(error instanceof SandboxError)) throw error;
    emit({ type: "warning", text: `the run and its proxy stay as they are: ${explain(error)}` });
    if (!(await isServing(engine, identity))) {
      emit({ type: "warning", text: "the proxy is down, so the run reaches no host until that is mended" });
    }
    return undefined;
  }
  if (running || !(await isServing(engine, identity))) await repairProxy(sandbox, plan, emit);
  else emit({ type: "info", text: "an earlier release started this run, so its proxy keeps its rules" });
  return plan;
}

async function refreshBacklog(sandbox: Sandbox, request: UpRequest): Promise<Plan | undefined> {
  const flags = { ...request.flags, loop: true, watch: true };
  const plan = await planRequest({ ...request, flags, emit: () => undefined }).catch((error: unknown) => {
    if (!(error instanceof SandboxError)) throw error;
    request.emit({ type: "warning", text: `the run keeps the backlog that it has: ${explain(error)}` });
  });
  if (!plan) return undefined;
  await sendBacklog(sandbox, plan, request.emit);
  return plan;
}
