import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import type { Task } from "../../../backlog/task.js";
import { Refused } from "../../../backlog/trackers/github/answer.js";
import { openIssues } from "../../../backlog/trackers/github/issues.js";
import { explain } from "../../../base/errors.js";
import { count } from "../../../base/format.js";
import { issuesContent } from "../../../run/backlog/content.js";
import { hasChanges, reconcile } from "../../../run/backlog/reconcile.js";
import { namedChecks } from "../../../run/checks/state.js";
import type { TaskState } from "../../../run/events.js";
import { PROXY_URL } from "../../../wire/paths.js";
import type { SourceSpec } from "../../../wire/spec.js";
import { GitHubClaims } from "../claims/github.js";
import { ADDED_CAS } from "../environment.js";
import type { Job } from "../job.js";
import { readRecord } from "../workspace/record.js";
import { PASSIVE, type Source } from "./source.js";

/** GitHub's issues, reached through the proxy under the runner's own identity. */
export function githubSource({ journal, spec, signal }: Job, source: Extract<SourceSpec, { from: "github" }>): Source {
  const { repository, labels } = source;
  const route = {
    token: undefined,
    proxy: { uri: PROXY_URL, token: `Bearer ${spec.runnerToken}` },
    ca: [readFileSync(ADDED_CAS, "utf8")],
    signal,
  };
  const issues = openIssues({ repository, labels, ...route });
  const seen = new Map<string, Task>();
  /** A deleted issue, or a token that may no longer write, must not end this run and every later one. */
  const tolerate = async (write: () => Promise<unknown>) => {
    try {
      await write();
      return true;
    } catch (error) {
      if (!(error instanceof Refused)) throw error;
      journal.notice("warning", explain(error));
      return false;
    }
  };
  return {
    ...PASSIVE,
    // With `github.access: issues` the agent writes as the user. So a Verify command stays as this run first read it,
    // and an issue that is closed while it is being worked on still has to pass.
    async read() {
      if (!journal.state.ready) await issues.requireWriteAccess();
      const listed = (await issues.list()).map((task) => ({ ...task, verify: (seen.get(task.id) ?? task).verify }));
      const ids = new Set(listed.map(({ id }) => id));
      const isBegun = (task?: TaskState) =>
        task?.status === "open" && (task.attempts > 0 || task.worked || task.id === journal.state.pending);
      const closed = [...seen.values()].filter(({ id }) => !ids.has(id) && isBegun(journal.state.tasks.get(id)));
      for (const task of listed) seen.set(task.id, task);
      const reading = issuesContent([...closed, ...listed], source.close);
      const read = reconcile(journal.state, reading, true);
      if (hasChanges(journal.state, read)) journal.append(read);
      return reading;
    },
    async report(task) {
      const closes = task.status === "done" && !task.failedChecks && source.close === "runner";
      const text = comment(task, [...journal.state.failing.keys()]);
      await tolerate(() => (closes ? issues.close(task.id, text) : issues.comment(task.id, text)));
    },
    amend: (tasks, notes) =>
      tolerate(async () => {
        for (const task of tasks) await issues.create(task);
        for (const { id, note } of notes) await issues.comment(id, note);
      }),
    openClaims(retries) {
      // A Compose project shares its engine's claims with nobody, so it is a place by itself.
      const place = createHash("sha256").update(spec.runnerToken).digest("hex").slice(0, 8);
      const self = spec.neighbours ?? { name: "compose", place };
      return new GitHubClaims(journal, { repository, route, self, closes: source.close === "runner", retries });
    },
    close: async () => issues.dispose(),
  };
}

function doneComment({ unchecked, failedChecks }: TaskState, failing: string[]): string {
  if (failedChecks) {
    return `The agent has finished, but ${namedChecks(failedChecks)} failed both with and without its work, so this issue stays open.`;
  }
  if (unchecked) return "Done. No check covered it.";
  return failing.length > 0 ? "Done. The checks that cover it pass, though others fail." : "Done. The checks pass.";
}

/** Holds no output of a check or an agent: an issue may be public. */
function comment(task: TaskState, failing: string[]): string {
  const attempts = task.attempts > 0 ? `, after ${count(task.attempts, "failed attempt")}` : "";
  const state = { done: doneComment(task, failing), blocked: "Blocked.", open: `Not finished yet${attempts}.` }[
    task.status
  ];
  const commits = task.commits.map(({ hash, subject }) => `- ${hash} ${subject}`);
  const work = commits.length > 0 && `Commits on the branch ${readRecord().branch}:\n${commits.join("\n")}`;
  const failedChecks = /^(?:\d+ attempts? failed; the last: )?(the checks? ".*" failed)$/.exec(task.reason ?? "")?.[1];
  const why =
    task.reason && (failedChecks ? `In the last attempt, ${failedChecks}.` : "`sandbox status` has the reason.");
  return [state, why, work].filter(Boolean).join("\n\n");
}
