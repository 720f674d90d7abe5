import type { Task } from "../backlog/task.js";
import { clip, fenceFor } from "../base/format.js";
import type { LoopSpec } from "../wire/spec.js";
import { activeChecks, isRed } from "./checks/state.js";
import type { TaskState } from "./events.js";
import { isOwnTask } from "./own-tasks.js";
import type { RunState } from "./state.js";

// Prompts are joined, never filled in, so that no text of a task can be taken for a placeholder.

/** What a backlog holds beyond the journal's summaries. */
export type BacklogContent = {
  tasks: Map<string, Task>;
  /** The backlog's text that applies to all its tasks. */
  context: string;
  howToMark: string;
  openEnded: boolean;
  /** An id is never used again for another task. */
  lastingIds?: boolean;
};

/** The host and the sandbox run this same git command, so that a dry run shows the exact prompt. */
export const RECENT_COMMITS = ["log", "-5", "--no-show-signature", "--abbrev=10", "--format=%h %as %s%n%w(0,2,2)%b"];

const CONFLICTS =
  "Other work has landed, and the working tree now holds both that and this task's changes. These files conflict. " +
  "Keep what both sides meant, and leave no conflict marker. A file that has none is binary, or one side has deleted " +
  "it. The working tree then has this task's version, and the branch's is in the commit";

const SYNC_INSTRUCTIONS =
  "The user has new commits. They are merged into the working tree, uncommitted, but do not yet fit the work on this " +
  "branch. Make the two fit, so that the checks pass. Where they disagree, the user's change stands.";

const COMMITS_LENGTH = 6_000;
const CANDIDATES_SHOWN = 200;

export function section(title: string, body: string | undefined): string {
  return body?.trim() ? `# ${title}\n\n${body.trim()}` : "";
}

export function joinSections(...sections: (string | undefined)[]): string {
  return `${sections.flatMap((text) => text?.trimEnd() || []).join("\n\n")}\n`;
}

/** Quotes a program's output, with a fence longer than any inside it. */
export function fenced(text: string): string {
  const fence = fenceFor(text);
  return `${fence}\n${text.trimEnd()}\n${fence}`;
}

export function describeTask(task: Pick<Task, "id" | "title">, body: string | undefined): string {
  return `## ${task.id}: ${task.title}\n\n${body ?? ""}`.trimEnd();
}

export function bodyOf(task: TaskState, content: BacklogContent): string {
  return task.sync ? SYNC_INSTRUCTIONS : (task.body ?? content.tasks.get(task.id)?.body ?? "");
}

export function workPrompt(
  spec: LoopSpec,
  state: RunState,
  task: TaskState,
  content: BacklogContent,
  commits: string,
  conflicts?: { files: string[]; restsOn: string },
): string {
  const failure = section(
    "What held the last iteration back",
    task.reason && joinSections(`On this task: ${task.reason}`, task.detail && fenced(task.detail)),
  );
  const remarks = joinSections(
    section("What a review found", state.remarks),
    section("Why the user rejected the earlier work on this task, which was taken back", task.rejected),
    section(
      "Conflicts to resolve first",
      conflicts && `${CONFLICTS} ${conflicts.restsOn}.\n${fenced(conflicts.files.join("\n"))}`,
    ),
  ).trim();
  if (spec.source.from === "prompt" && !isOwnTask(task)) {
    return failure || remarks ? joinSections(spec.prompts.work, remarks, failure) : spec.prompts.work;
  }

  const checks = [
    ...activeChecks(spec.checks, state).map(({ name, run, when }) => {
      const scope = when.length ? ` (when ${when.join(", ")} change)` : "";
      return `- ${name}: ${run}${scope}${isRed(state, name) ? " (it fails without your work too)" : ""}`;
    }),
    ...task.verify.map((run) => `- this task's own: ${run}`),
  ];
  const recentIterations = state.recentIterations.map(({ iteration, task, result, reason, message }) =>
    joinSections(
      `Iteration ${iteration}, on ${task}: ${result}${reason ? ` (${reason})` : ""}`,
      message && fenced(message),
    ),
  );
  return joinSections(
    spec.prompts.work,
    section(`About the backlog (${state.backlog})`, content.context),
    section("Your task", describeTask(task, bodyOf(task, content))),
    section("The checks that decide", checks.join("\n")),
    commitsSection(commits),
    section("The last iterations", recentIterations.join("\n")),
    remarks,
    failure,
    section("How to finish", joinSections(isOwnTask(task) ? "" : content.howToMark, spec.prompts.finish)),
  );
}

export function pickPrompt(spec: LoopSpec, among: TaskState[], content: BacklogContent, commits: string): string {
  const candidates = among
    .slice(0, CANDIDATES_SHOWN)
    .map((task) => describeTask(task, clip(bodyOf(task, content), 600)));
  return joinSections(spec.prompts.pick, section("The open tasks", candidates.join("\n\n")), commitsSection(commits));
}

function commitsSection(commits: string): string {
  return section("The last five commits", fenced(clip(commits.replace(/\n\s*\n/g, "\n"), COMMITS_LENGTH)));
}
