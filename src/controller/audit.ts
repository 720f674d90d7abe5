import { randomBytes } from "node:crypto";
import { rm } from "node:fs/promises";
import { together } from "../base/together.js";
import { dropBase } from "../git/refs.js";
import { sandboxFolder } from "../git/repository.js";
import { gist, type MergedFinding, mergeFindings } from "../report/findings.js";
import type { EventOf, RunEvent } from "../run/events.js";
import type { RunSummary } from "../run/summary.js";
import { addTasks } from "./backlog.js";
import { ensureImages } from "./images.js";
import { loadProject, type Project } from "./load/project.js";
import { readRequest, type UpCall, type UpRequest } from "./load/request.js";
import { makePlan } from "./plan/plan.js";
import { destroy } from "./sandbox/down.js";
import { ensureSandbox } from "./sandbox/ensure.js";
import { followRun } from "./sandbox/follow.js";
import { sendProject } from "./sandbox/send/project.js";
import { startPlanned } from "./sandbox/start.js";
import { openSandbox } from "./sandbox/up.js";

export type AuditOptions = Omit<UpCall, "name"> & {
  onEvent(event: RunEvent): unknown;
  /** Called just before the sandbox is made. Its signal ends the audit early, and the sandbox is still removed. */
  begin(): AbortSignal;
};

export type Audit = { project: Project; findings: MergedFinding[]; ending: RunSummary };

/** Has reviewers compare the backlog with its specification, in a sandbox that is removed afterwards. */
export async function audit(options: AuditOptions): Promise<Audit> {
  const { emit, onEvent } = options;
  const name = `audit-${randomBytes(3).toString("hex")}`;
  const request: UpRequest = { ...(await readRequest({ ...options, name })), job: "audit" };
  await using sandbox = await openSandbox(request);
  const [project, facts] = await together(loadProject(request), sandbox.engine.facts());
  const plan = makePlan(project, facts);
  for (const notice of plan.notices) emit(notice);
  const reports: EventOf<"audit.finished">[] = [];
  const collect = (event: RunEvent) => {
    if (event.type === "audit.finished") reports.push(event);
    return onEvent(event);
  };
  await ensureImages(sandbox.engine, project, emit);
  const signal = options.begin();
  try {
    const ensured = await ensureSandbox(sandbox, project, plan, undefined);
    await sendProject(sandbox, plan, project.secrets, ensured);
    signal.throwIfAborted();
    const job = await startPlanned(sandbox, plan, project.secrets, { ...ensured, facts });
    const ending = await followRun(sandbox, job, { onEvent: collect, signal });
    return { project, findings: mergeFindings(reports), ending };
  } finally {
    await destroy(sandbox);
    await dropBase(request.repository, name);
    await rm(sandboxFolder(request.repository, name), { recursive: true, force: true });
  }
}

/** Adds what is missing as tasks, and the rest as notes on theirs. What the backlog already says is left out. */
export async function writeFindings({ project, findings }: Audit, env: NodeJS.ProcessEnv) {
  const known = project.job.backlog?.content?.tasks;
  const titles = new Set([...(known?.values() ?? [])].map(({ title }) => gist(title)));
  // A note on a task that the backlog does not have would be lost, so it becomes a task too.
  const tasks = findings
    .filter(({ task, title }) => !known?.has(task) && !titles.has(gist(title)))
    .map(({ title, detail }) => ({ title, body: detail }));
  const notes = findings
    .filter(({ task, title }) => known?.has(task) && !gist(known.get(task)?.body ?? "").includes(gist(title)))
    .map(({ task, kind, title, detail }) => ({ id: task, note: `Audit (${kind}): ${title}\n${detail}` }));
  if (tasks.length + notes.length > 0) await addTasks(project, tasks, notes, env);
  return { tasks: tasks.length, notes: notes.length };
}
