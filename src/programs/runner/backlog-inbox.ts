import { parseBacklogOrEmpty } from "../../backlog/files/index.js";
import type { Task } from "../../backlog/task.js";
import { backlogChanges } from "../../run/backlog/changes.js";
import { reopenings } from "../../run/backlog/reconcile.js";
import type { ActiveRun } from "../../wire/replies.js";
import type { Params, Reply } from "../../wire/requests.js";
import { isTrackerSource, type RunSpec, type SourceSpec, sourceLabel } from "../../wire/spec.js";
import type { Journal } from "./journal.js";
import { hostBacklog } from "./sources/host-backlog.js";
import type { FilesSpec } from "./sources/saved-backlog.js";
import { readRecord } from "./workspace/record.js";

/** An agent that is at work on a task. Without `deliver`, it reads nothing but its prompt. */
export type WorkingAgent = { task: string; deliver: ((text: string) => Promise<boolean>) | undefined };

/** Where what the user sends meets the run that is going on. */
export class Inbox {
  /** The host's newer backlog, until the loop has read it. */
  backlog: FilesSpec | undefined;
  /** The tracker's issues as the loop last read them, and how to list them again. */
  tracker: { tasks: Task[]; list(): Promise<Task[]> } | undefined;
  readonly working = new Set<WorkingAgent>();
  /** Hears of each newer backlog. */
  onBacklog: ((source: FilesSpec) => void) | undefined;
  private latest: SourceSpec | undefined;
  private beforeClosing: SourceSpec | undefined;

  constructor(
    { work }: RunSpec,
    private readonly journal: Journal,
  ) {
    this.latest = work.job === "loop" ? work.source : undefined;
  }

  /** Only a run has an open inbox, and only until it has decided to end. */
  get isOpen(): boolean {
    return this.latest !== undefined;
  }

  get source(): ActiveRun["source"] {
    const { latest } = this;
    return latest && { label: sourceLabel(latest), from: isTrackerSource(latest) ? "tracker" : latest.from };
  }

  /** The user's newest backlog, if it is in files. */
  get files(): FilesSpec | undefined {
    return this.latest?.from === "files" ? this.latest : undefined;
  }

  close(): void {
    this.beforeClosing = this.latest;
    this.latest = undefined;
  }

  /** For a loop that starts afresh within its job, and so has to read the newest backlog again. */
  reopen(): void {
    this.latest ??= this.beforeClosing;
    if (this.latest?.from === "files") this.backlog = this.latest;
  }

  put({ source, branch }: Params<"backlog">): Reply<"backlog"> {
    const { latest, journal } = this;
    if (!latest) return { refused: "the run has ended" };
    if (latest.from !== "files" || latest.path !== source.path) return { refused: "it works on another backlog" };
    const isNew = JSON.stringify(latest.files) !== JSON.stringify(source.files);
    const { follows, branch: own } = readRecord();
    if (branch !== follows && branch !== own) {
      const refused = `it follows ${follows ?? "a detached HEAD"}, and you are on ${branch ?? "a detached HEAD"}`;
      return isNew ? { refused } : {};
    }
    const changes = isNew && backlogChanges(journal.state, tasksOf(latest), tasksOf(source));
    // The same files may have been committed since.
    this.latest = source;
    this.onBacklog?.(source);
    if (!changes) return {};
    this.backlog = source;
    journal.append({ type: "backlog.received", changes });
    return { isNew: true, changes };
  }

  /** Has the loop read the tracker now, and says what it will find. Work that is under way is left alone. */
  async rereadTracker(): Promise<Reply<"reread">> {
    const { tracker, journal } = this;
    if (!tracker || !this.isOpen) return {};
    const changes = { ...backlogChanges(journal.state, tracker.tasks, await tracker.list()), outdated: [] };
    if (this.isOpen) journal.append({ type: "backlog.received", changes });
    return { changes };
  }

  retry({ only }: Params<"retry">): Reply<"retry"> {
    const { journal } = this;
    if (!this.isOpen) return { refused: "the run has ended", reopened: [] };
    const events = reopenings(journal.state, true, only.length > 0 ? only : (journal.state.policy?.only ?? []));
    journal.append({ type: "backlog.received", retry: true }, ...events);
    return { reopened: events.map(({ task }) => task) };
  }
}

function tasksOf(spec: FilesSpec): Task[] {
  return parseBacklogOrEmpty(hostBacklog(spec)).tasks;
}
