import {
  type Backlog,
  matchTasks,
  type ParsedBacklog,
  parseBacklogOrEmpty,
  withTasks,
} from "../../../backlog/files/index.js";
import type { Task } from "../../../backlog/task.js";
import { backlogChanges } from "../../../run/backlog/changes.js";
import { backlogContent, withReopened } from "../../../run/backlog/content.js";
import { reconcile } from "../../../run/backlog/reconcile.js";
import type { BacklogContent } from "../../../run/prompt.js";
import type { RunState } from "../../../run/state.js";
import { workerState } from "../../../run/workers.js";
import { decodeFiles } from "../../../wire/merge-inputs.js";
import type { Journal } from "../journal.js";
import { isMounted } from "../mounted.js";
import { decoded } from "../workspace/sent.js";
import { type FilesSpec, lastSavedBacklog, type SavedBacklog } from "./saved-backlog.js";

export function hostBacklog({ path, files }: FilesSpec): Backlog {
  return { path, files: new Map(files.map(decoded).map((file) => [file.path, file.content])) };
}

export function contentOf(parsed: ParsedBacklog, tasks: Task[]): BacklogContent {
  return backlogContent(tasks, { ...parsed, openEnded: parsed.kind === "goal" });
}

/** The user may have changed a task while the iteration on it lay interrupted. In a mounted tree, that was the agent. */
export function recordOutdated(journal: Journal, spec: FilesSpec): void {
  const { path } = spec;
  const { sent = [] } = lastSavedBacklog(path) ?? {};
  if (isMounted() || sent.length === 0) return;
  const { tasks: before } = parseBacklogOrEmpty({ path, files: decodeFiles(sent) });
  const changes = backlogChanges(journal.state, before, parseBacklogOrEmpty(hostBacklog(spec)).tasks);
  if (changes.outdated.length > 0) journal.append({ type: "backlog.received", changes });
}

/**
 * Records the host's tasks in the journal, and returns the backlog to go on with. The tasks that agents added here stay,
 * and so do their notes if the saved backlog has grown from the host's present one.
 */
export function takeHostBacklog(journal: Journal, spec: FilesSpec, saved: SavedBacklog | undefined): Backlog {
  const { state } = journal;
  const backlog = hostBacklog(spec);
  const parsed = parseBacklogOrEmpty(backlog);
  const sent = withReopened(parsed.tasks, spec.reopened);
  const hosts = isMounted() ? asMounted(sent, state) : sent;
  const recordWith = (added: Task[]) => journal.append(reconcile(state, contentOf(parsed, [...hosts, ...added]), true));

  const known = [...state.tasks.values()].filter((task) => task.added);
  const added = [...matchTasks(known, saved ? parseBacklogOrEmpty(saved.backlog).tasks : [])].map(([id, task]) => {
    return { ...task, id, status: state.tasks.get(id)?.status ?? task.status };
  });
  if (saved?.current) {
    // The user may have given a task of their own the id that an agent had chosen.
    const ids = new Set(hosts.map(({ id }) => id));
    recordWith(added.filter(({ id }) => !ids.has(id)));
    return saved.backlog;
  }

  const titles = new Set(hosts.map(({ title }) => title));
  const isLeft = ({ id, status }: Task) => status === "open" || state.tasks.get(id)?.question !== undefined;
  // Whoever empties a backlog wants none of its tasks.
  const wanted = hosts.length > 0 ? added.filter((task) => isLeft(task) && !titles.has(task.title)) : [];
  const whole = withTasks(backlog, wanted);
  const { tasks } = parseBacklogOrEmpty(whole);
  // One that has to take another id starts afresh.
  recordWith(wanted.filter(({ id, title }) => tasks.some((task) => task.id === id && task.title === title)));
  return whole;
}

/**
 * In a mounted tree the host's backlog is the one that the agent edits, so its unchecked edits come back with it. It
 * also has every status at once, so a finished task that is open between two iterations was reopened by the user.
 */
function asMounted(tasks: Task[], state: RunState): Task[] {
  const { open, pending } = workerState(state);
  return tasks.map((task) => {
    const known = state.tasks.get(task.id);
    if (known?.settledIn !== undefined && task.status === "open" && !state.openEnded)
      return { ...task, reopened: open ? known.reopened : `after run ${known.settledIn}` };
    const isSuspect = known?.status === "open" && (open || pending === task.id);
    return known && isSuspect ? { ...task, status: known.status, verify: known.verify } : task;
  });
}
