import { explain, SandboxError } from "../../base/errors.js";
import { list } from "../../base/format.js";
import { asksToWatch, type Flags } from "../../config/flags.js";
import type { Observed } from "../../engines/engine.js";
import { memberName } from "../../wire/members.js";
import type { ActiveRun } from "../../wire/replies.js";
import type { RunAccess } from "../../wire/spec.js";
import { imageSource, pushProjectImages } from "../images.js";
import { reloadBacklog } from "../load/backlog.js";
import { type LoadedProject, loadProject } from "../load/project.js";
import type { UpRequest } from "../load/request.js";
import { checkCredentials } from "../load/walls.js";
import { planProxy } from "../plan/plan.js";
import { describeFlags, rememberFlags } from "../store/remembered-flags.js";
import type { RunToFollow } from "./follow.js";
import { latestIteration } from "./journal.js";
import { openProxy } from "./proxy.js";
import type { Sandbox } from "./sandbox.js";
import { hostBacklog } from "./send/backlog.js";
import { syncRun } from "./send/sync-during-run.js";
import { notifySettings, tryWebhooks } from "./start.js";
import { updateTasks } from "./steer-backlog.js";

/** Applies what can change while a run is going on: the proxy's rules, the webhooks, the tasks, commits. */
export async function joinRun(
  sandbox: Sandbox,
  request: UpRequest,
  { active, observed, remembered }: { active: ActiveRun; observed: Observed | undefined; remembered: Flags },
): Promise<RunToFollow> {
  const { flags } = request;
  sandbox.inform(`a run is going on in ${sandbox.name}`);
  for (const member of await sandbox.engine.startMembers(sandbox.identity))
    sandbox.inform(`${memberName(member)} had stopped, and is started again`);
  const project = await reloadProxy(sandbox, request, active.access);
  // The backlog needs no credential, so it may load where the rest did not. Nobody is then asked a second time.
  const approve = project ? request.approve : async () => false;
  const reload = () => reloadBacklog({ ...request, approve }, active.watches === true);
  const backlog = await updateTasks(sandbox, active, { reload, retry: flags.retry, only: flags.only });
  if (observed?.mountedTree && active.source?.from === "files") {
    sandbox.inform(
      `the run reads ${active.source.label} in your tree after each iteration. It cannot tell your edits from the agent's, so it puts back an open task that is deleted`,
    );
  }
  const watched = active.watches ? hostBacklog(request, backlog?.source) : undefined;
  if (project) {
    await rememberFlags(sandbox, flags);
    const asksForMore =
      describeFlags(flags) !== describeFlags(remembered) ||
      (flags.only?.length && !flags.retry) ||
      flags.withChanges ||
      (asksToWatch(flags) && !active.watches) ||
      observed?.agent?.image !== project.images.agent.tag;
    if (asksForMore) sandbox.warn("this run keeps the image, flags and limits that it started with");
    const added = project.services.map(({ name }) => name).filter((name) => !active.services?.includes(name));
    if (added.length > 0) sandbox.warn(`these services start only with the next run: ${list(added)}`);
  }
  const since = await latestIteration(sandbox, active);
  // A mounted tree is always up to date, and an earlier release's runner takes no sync.
  const synced = active.access && !observed?.mountedTree ? await syncRun(sandbox) : undefined;
  return { run: active.run, since, watched, synced };
}

/** The rules are today's, but the models, the tracker and the layers' hosts are those that the run started with. */
async function reloadProxy(
  sandbox: Sandbox,
  request: UpRequest,
  access: RunAccess | undefined,
): Promise<LoadedProject | undefined> {
  const { engine, identity, emit } = sandbox;
  const isServing = async () => (await engine.openProxy(identity))?.isServing === true;
  let project: LoadedProject;
  try {
    // Where the run says what it needs, today's backlog is not read. Otherwise the walls of a new run have to do.
    project = await loadProject({ ...request, job: access ? "setup" : "loop" }, access);
    for (const notice of project.notices) emit(notice);
    if (access) checkCredentials(access, project.secrets.policy);
  } catch (error) {
    if (!(error instanceof SandboxError) || request.flags.pushImage) throw error;
    sandbox.warn(`the run's settings and its proxy stay as they are: ${explain(error)}`);
    if (!(await isServing())) sandbox.warn("the proxy is down, so the run reaches no host until that is mended");
    return undefined;
  }
  if (request.flags.pushImage) await pushProjectImages(engine, project, emit);
  if (access || !(await isServing())) await repairProxy(sandbox, project);
  else sandbox.inform("an earlier release started this run, so its proxy keeps its rules");
  return project;
}

async function repairProxy(sandbox: Sandbox, project: LoadedProject): Promise<void> {
  const { engine, identity, emit } = sandbox;
  await engine.images.ensure(project.images.proxy, imageSource(project), emit);
  await engine.ensureProxy(identity, planProxy(project));
  const proxy = await openProxy(sandbox);
  await proxy.configure({ policy: project.secrets.policy });
  await tryWebhooks(sandbox, notifySettings(sandbox, project.secrets), proxy.keys.runnerToken);
}
