import { randomBytes } from "node:crypto";
import { rm } from "node:fs/promises";
import { messageOf } from "../base/errors.js";
import { together } from "../base/together.js";
import { dropBase } from "../git/refs.js";
import { sandboxFolder } from "../git/repository.js";
import type { RunEvent } from "../run/events.js";
import type { RunSummary } from "../run/summary.js";
import type { Interruptible } from "./api/results.js";
import { ensureImages } from "./images.js";
import { loadProject, type Project } from "./load/project.js";
import { readRequest, type UpCall, type UpRequest } from "./load/request.js";
import { makePlan } from "./plan/plan.js";
import { destroy } from "./sandbox/down.js";
import { ensureSandbox } from "./sandbox/ensure.js";
import { followRun } from "./sandbox/follow.js";
import type { Sandbox } from "./sandbox/sandbox.js";
import { sendProject } from "./sandbox/send/project.js";
import { startPlanned } from "./sandbox/start.js";
import { openSandbox } from "./sandbox/up.js";

export type TemporaryCall = Omit<UpCall, "name"> & {
  onEvent(event: RunEvent): unknown;
  /** It wraps the sandbox's whole life. Its signal ends the job early, and the sandbox is still removed. */
  interruptible: Interruptible;
};

/** The commands, after which their sandboxes are named. */
const COMMANDS = { audit: "audit", draft: "plan" };

/** Does one job in a sandbox of its own, and then removes all that belongs to that sandbox. */
export async function runInTemporarySandbox(
  job: keyof typeof COMMANDS,
  options: TemporaryCall,
): Promise<{ project: Project; ending: RunSummary }> {
  const { emit, onEvent, interruptible } = options;
  const name = `${COMMANDS[job]}-${randomBytes(3).toString("hex")}`;
  const request: UpRequest = { ...(await readRequest({ ...options, name })), job };
  await using sandbox = await openSandbox(request);
  const [project, facts] = await together(loadProject(request), sandbox.engine.facts());
  const plan = makePlan(project, facts);
  for (const notice of plan.notices) emit(notice);
  await ensureImages(sandbox.engine, project, emit);
  return await interruptible(async (signal) => {
    try {
      signal?.throwIfAborted();
      const ensured = await ensureSandbox(sandbox, project, plan, undefined);
      await sendProject(sandbox, plan, project.secrets, ensured);
      signal?.throwIfAborted();
      const started = await startPlanned(sandbox, plan, project.secrets, { ...ensured, facts });
      return { project, ending: await followRun(sandbox, started, { onEvent, signal }) };
    } finally {
      // A failure here must hide neither the job's result nor its own failure.
      await removeWithoutTrace(sandbox).catch((error: unknown) => {
        sandbox.warn(`${name} could not be removed: ${messageOf(error)}\nRemove it: sandbox rm ${name} --force`);
      });
    }
  });
}

async function removeWithoutTrace(sandbox: Sandbox): Promise<void> {
  const { repository, name } = sandbox;
  await destroy(sandbox);
  await dropBase(repository, name);
  await rm(sandboxFolder(repository, name), { recursive: true, force: true });
}
