import { count, oneLine } from "../../base/format.js";
import { escapeGitHubTriggers } from "../../base/github-text.js";
import { harmless } from "../../base/harmless.js";
import type { Report } from "../report.js";
import { reportMarkdown } from "./markdown.js";
import { sentence } from "./markdown-text.js";

// A pull request's text, which is the same whether `sandbox pr` or the runner writes it.

const MORE = /, and \d+ more tasks?$/;

/** `held` says why the branch that is pushed lacks some of the work. */
export function pullBody(report: Report, held?: string): string {
  const note = held ? `> **Not all of this is pushed.** ${sentence(held, 1_000)}\n\n` : "";
  return note + reportMarkdown({ ...report, pullRequest: undefined }, { forPullRequest: true });
}

export function pullTitle({ name, done }: Report): string {
  const [first, ...rest] = done.filter(({ own }) => !own);
  if (!first) return untitled(name);
  return titleOf(first) + (rest.length > 0 ? `, and ${count(rest.length, "more task")}` : "");
}

/** Whether `pullTitle` gave this title at some point, so that no person has chosen it. */
export function isGeneratedTitle(title: string, { name, done }: Report): boolean {
  return title === untitled(name) || done.some((task) => titleOf(task) === title.replace(MORE, ""));
}

function untitled(name: string): string {
  return `Work of the sandbox ${name}`;
}

/** A squash merge makes it a commit's subject, where a task's title must close no issue. */
function titleOf({ title }: { title: string }): string {
  return escapeGitHubTriggers(oneLine(harmless(title), 100));
}
