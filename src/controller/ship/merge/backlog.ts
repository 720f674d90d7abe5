import type { Backlog } from "../../../backlog/files/index.js";
import { isSameBacklog, mergeBacklogs, tryParseTasks } from "../../../backlog/files/merge/index.js";
import type { TaskStatus } from "../../../backlog/task-status.js";
import { sha256 } from "../../../base/hash.js";
import type { Repository } from "../../../git/repository.js";
import { decodeFiles, type MergeInputs } from "../../../wire/merge-inputs.js";
import type { LastMerge } from "../../store/merge-inputs.js";
import { inCommit, inIndex, onDisk, type Stored } from "./versions.js";

export type Commits = { base: string; head: string; good: string };

/** A file or folder that we merge ourselves, before and after, in each place that has a version of it. */
export type Versions = {
  head: { from: Stored; to: Backlog };
  index: { from: Stored; to: Backlog };
  disk: { from: Backlog; to: Backlog };
};

export type TaskChange = { id: string; title: string; status: TaskStatus; added: boolean };

export type BacklogPlan = Awaited<ReturnType<typeof planBacklog>>;

/**
 * The checked commits do not have all that the sandbox has changed: not a blocked task's status, and nothing that is
 * untracked. So the rest is merged in a second step, from what the host sent or last merged.
 */
export async function planBacklog(
  repository: Repository,
  commits: Commits,
  { path, sent, now }: NonNullable<MergeInputs["backlog"]>,
  last: LastMerge | undefined,
) {
  const [base, head, good, index, disk] = await Promise.all([
    inCommit(repository, path, commits.base),
    inCommit(repository, path, commits.head),
    inCommit(repository, path, commits.good),
    inIndex(repository, path),
    onDisk(repository, path),
  ]);
  const remembered = { sent: sha256(JSON.stringify(sent)), now };
  const since = { path, files: decodeFiles(last?.backlog?.sent === remembered.sent ? last.backlog.now : sent) };
  const theirs = { path, files: decodeFiles(now) };
  const leftOut = new Set<string>();
  const merged = (base: Backlog, ours: Backlog, theirs: Backlog) => {
    const result = mergeBacklogs({ base, ours, theirs });
    for (const what of result.leftOut) leftOut.add(what);
    return result.backlog;
  };
  // Tickets that are new to one place must not reach it from another: an untracked folder stays untracked.
  const withRest = (ours: Backlog) => (ours.files.size > 0 ? merged(since, ours, theirs) : ours);

  const committed = withRest(merged(base, head, good));
  const uncommitted = (ours: Backlog) =>
    ours.files.size > 0 && isSameBacklog(ours, head) ? committed : withRest(merged(head, ours, committed));
  const written = uncommitted(disk);
  if (written.files.size === 0 && !isSameBacklog(since, theirs)) leftOut.add(`there is no ${path} here`);
  return {
    /** As the merge base and the checked commits have it. */
    base,
    good,
    head: { from: head, to: committed },
    index: { from: index, to: uncommitted(index) },
    disk: { from: disk, to: written },
    tasks: taskChanges(disk, written),
    leftOut: [...leftOut],
    remembered,
  };
}

export function taskChanges(from: Backlog, to: Backlog): TaskChange[] {
  const earlier = tryParseTasks(from) ?? [];
  const [byId, byTitle] = [new Map(earlier.map((task) => [task.id, task])), new Map(earlier.map((t) => [t.title, t]))];
  return (tryParseTasks(to) ?? []).flatMap(({ id, title, status }) => {
    const before = byId.get(id) ?? byTitle.get(title);
    return before?.status === status ? [] : { id, title, status, added: !before };
  });
}
