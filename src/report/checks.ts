import { count } from "../base/format.js";
import { namedChecks } from "../run/checks/state.js";

// The same wording for the checks in the stream, the summary and the report.

/** Commits are called checked only where that is known of them all. */
export function commitCount(commits: number, allChecked: boolean | undefined): string {
  return count(commits, allChecked ? "checked commit" : "commit");
}

export function flakeWarning(name: string): string {
  return `${namedChecks([name])} is flaky: it failed, and then passed on the same commit`;
}

export function dropNotice(name: string): string {
  return `${namedChecks([name])} is dropped: it was only inferred from CI, and is red before any change`;
}
