import { readFileSync } from "node:fs";
import type { Task } from "../../../backlog/task.js";
import { openTracker } from "../../../backlog/trackers/client.js";
import { issuesContent } from "../../../backlog/trackers/content.js";
import { TrackerRefused } from "../../../backlog/trackers/failures.js";
import { explain } from "../../../base/errors.js";
import { sha256 } from "../../../base/hash.js";
import { hasChanges, reconcile } from "../../../run/backlog/reconcile.js";
import { isJustRejected, resultComment } from "../../../run/backlog/result-comment.js";
import type { TaskState } from "../../../run/events.js";
import { begunTasks } from "../../../run/workers.js";
import { PROXY_URL } from "../../../wire/paths.js";
import type { TrackerSource } from "../../../wire/spec.js";
import { ADDED_CAS } from "../environment.js";
import type { Job } from "../job.js";
import { readRecord } from "../workspace/record.js";
import type { Source } from "./source.js";

/** A tracker's issues, reached through the proxy under the runner's own identity. */
export async function openTrackerSource({ journal, spec, signal, inbox }: Job, source: TrackerSource): Promise<Source> {
  const issues = await openTracker(source, {
    proxy: { uri: PROXY_URL, token: `Bearer ${spec.runnerToken}` },
    ca: [readFileSync(ADDED_CAS, "utf8")],
    signal,
  });
  const seen = new Map<string, Task>();
  /** A deleted issue, or a token that may no longer write, must not end this run and every later one. */
  const tolerate = async (write: () => Promise<unknown>) => {
    try {
      await write();
      return true;
    } catch (error) {
      if (!(error instanceof TrackerRefused)) throw error;
      journal.notice("warning", explain(error));
      return false;
    }
  };
  // The agent may be allowed to edit issues as the user. So a Verify command stays as this run first read it,
  // and an issue that is closed while it is being worked on still has to pass.
  const list = async () => {
    const listed = (await issues.list()).map((task) => ({ ...task, verify: (seen.get(task.id) ?? task).verify }));
    const ids = new Set(listed.map(({ id }) => id));
    const isBegun = (task?: TaskState) =>
      task?.status === "open" && (task.attempts > 0 || task.worked || begunTasks(journal.state).includes(task.id));
    const closed = [...seen.values()].filter(({ id }) => !ids.has(id) && isBegun(journal.state.tasks.get(id)));
    for (const task of listed) seen.set(task.id, task);
    return [...closed, ...listed];
  };
  return {
    async read() {
      if (!journal.state.ready) await issues.requireWriteAccess();
      const tasks = await list();
      inbox.tracker = { tasks, list };
      const reading = issuesContent(tasks, source);
      const read = reconcile(journal.state, reading, true);
      if (hasChanges(journal.state, read)) journal.append(read);
      return reading;
    },
    async report(task) {
      const closes = task.status === "done" && !task.failedChecks && source.close === "runner";
      const text = resultComment(task, journal.state, readRecord().branch);
      const write = closes ? issues.close : isJustRejected(task) ? issues.reopen : issues.comment;
      await tolerate(() => write(task.id, text));
    },
    amend: (tasks, notes) =>
      tolerate(async () => {
        for (const task of tasks) await issues.create(task);
        for (const { id, note } of notes) await issues.comment(id, note);
      }),
    openClaims(retries) {
      // A Compose project shares its engine's claims with nobody, so it is a place by itself.
      const place = sha256(spec.runnerToken).slice(0, 8);
      const self = spec.neighbours ?? { name: "compose", place };
      return issues.openClaims(journal, { self, closes: source.close === "runner", retries });
    },
    close: () => issues.dispose(),
  };
}
