import { matchTasks, parseBacklogOrEmpty, withStatuses } from "../../../backlog/files/index.js";
import type { RunSummary } from "../../../run/summary.js";
import { encodeFiles, type MergeInputs } from "../../../wire/merge-inputs.js";
import { isMounted } from "../mounted.js";
import { lastSavedBacklog } from "../sources/saved-backlog.js";

export function collectMergeInputs(summary: RunSummary | undefined): MergeInputs {
  const flagged = (summary?.tasks ?? []).flatMap(({ id, commits, flags }) => {
    const last = commits.at(-1);
    return last && flags.length > 0 ? { task: id, commit: last.hash, flags } : [];
  });
  // In a mounted tree the backlog is the host's own file.
  const backlog = summary && !isMounted() ? currentBacklog(summary) : undefined;
  return { flagged, backlog, lastUnchecked: summary && lastUnchecked(summary) };
}

function lastUnchecked({ checks, good }: RunSummary): MergeInputs["lastUnchecked"] {
  return checks && (checks.red.length > 0 ? good : (checks.lastUnchecked ?? null));
}

function currentBacklog({ backlog: path, tasks }: RunSummary): MergeInputs["backlog"] {
  const saved = lastSavedBacklog(path);
  if (!saved) return undefined;
  // While the checks run, the saved copy has the agent's tick, so the statuses are taken from the journal.
  const located = matchTasks(tasks, parseBacklogOrEmpty(saved.backlog).tasks);
  const statuses = new Map(tasks.map(({ id, status }) => [located.get(id)?.id ?? id, status]));
  const now = located.size > 0 ? withStatuses(saved.backlog, statuses) : saved.backlog;
  return { path, sent: saved.sent, now: encodeFiles(now.files) };
}
