import { gist, type MergedFinding, mergeFindings } from "../report/findings.js";
import type { EventOf, RunEvent } from "../run/events.js";
import type { RunSummary } from "../run/summary.js";
import { addTasks } from "./backlog.js";
import type { Project } from "./load/project.js";
import { runInTemporarySandbox, type TemporaryCall } from "./temporary.js";

export type Audit = { project: Project; findings: MergedFinding[]; ending: RunSummary };

/** Has reviewers compare the backlog with its specification, in a sandbox that is removed afterwards. */
export async function audit(options: TemporaryCall): Promise<Audit> {
  const reports: EventOf<"audit.finished">[] = [];
  const onEvent = (event: RunEvent) => {
    if (event.type === "audit.finished") reports.push(event);
    return options.onEvent(event);
  };
  const done = await runInTemporarySandbox("audit", { ...options, onEvent });
  return { ...done, findings: mergeFindings(reports) };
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
