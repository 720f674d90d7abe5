import {
  type Backlog,
  matchTasks,
  type ParsedBacklog,
  parseBacklog,
  parseBacklogOrEmpty,
  withNote,
  withStatuses,
  withTasks,
} from "../../../backlog/files/index.js";
import { isSameBacklog, mergeBacklogs } from "../../../backlog/files/merge/index.js";
import type { NewTask, Task } from "../../../backlog/task.js";
import type { TaskStatus } from "../../../backlog/task-status.js";
import { SandboxError } from "../../../base/errors.js";
import { list } from "../../../base/format.js";
import { together } from "../../../base/together.js";
import { backlogContent, withReopened } from "../../../run/backlog/content.js";
import { hasChanges, reconcile } from "../../../run/backlog/reconcile.js";
import { isOwnTask } from "../../../run/own-tasks.js";
import type { BacklogContent } from "../../../run/prompt.js";
import type { RunState } from "../../../run/state.js";
import { workerState } from "../../../run/workers.js";
import { decodeFiles, encodeFiles } from "../../../wire/merge-inputs.js";
import { type Crew, unlessLost } from "../crew/crew.js";
import type { Worker } from "../crew/member.js";
import type { Journal } from "../journal.js";
import type { Coordinator } from "../landing/coordinator.js";
import { isMounted } from "../mounted.js";
import { decoded } from "../workspace/sent.js";
import { type FilesSpec, findSavedBacklog, saveBacklog } from "./saved-backlog.js";
import type { Source } from "./source.js";

/**
 * A backlog in files. Each worker has a copy that its agent may edit, and the coordinator keeps the last sound one, into
 * which it merges their edits task by task.
 */
export class FileSource implements Source {
  private parsed: ParsedBacklog;
  /** How each worker's agent has marked its own task. A mark counts only in that worker, until the work lands. */
  private readonly marks = new Map<Worker, [task: string, status: TaskStatus]>();

  private constructor(
    private readonly journal: Journal,
    private readonly crew: Crew,
    private readonly spec: FilesSpec,
    private backlog: Backlog,
  ) {
    this.parsed = parseBacklogOrEmpty(backlog);
  }

  /** Starts from the host's backlog. What agents added here stays, and so do their notes while the host's is unchanged. */
  static async open({ journal, crew }: Coordinator, spec: FilesSpec): Promise<FileSource> {
    const files = new Map(spec.files.map(decoded).map(({ path, content }) => [path, content]));
    const source = new FileSource(journal, crew, spec, { path: spec.path, files });
    const sent = withReopened(source.parsed.tasks, spec.reopened);
    const hosts = isMounted() ? asMounted(sent, journal.state) : sent;

    const kept = findSavedBacklog(spec);
    const known = [...journal.state.tasks.values()].filter((task) => task.added);
    const added = [...matchTasks(known, kept ? parseBacklogOrEmpty(kept.backlog).tasks : [])].map(([id, task]) => {
      return { ...task, id, status: journal.state.tasks.get(id)?.status ?? task.status };
    });
    if (kept?.current) {
      journal.append(reconcile(journal.state, source.reading([...hosts, ...added]), true));
      source.adopt(kept.backlog);
      return source;
    }

    const titles = new Set(hosts.map(({ title }) => title));
    const isLeft = ({ id, status }: Task) => status === "open" || journal.state.tasks.get(id)?.question !== undefined;
    // Whoever empties a backlog wants none of its tasks.
    const wanted = hosts.length > 0 ? added.filter((task) => isLeft(task) && !titles.has(task.title)) : [];
    const first = withTasks(source.backlog, wanted);
    const parsed = parseBacklogOrEmpty(first);
    // One that has to take another id starts afresh.
    const same = wanted.filter(({ id, title }) => parsed.tasks.some((task) => task.id === id && task.title === title));
    journal.append(reconcile(journal.state, source.reading([...hosts, ...same]), true));
    // Written before it is kept, or a kill in between would pass the old file off as the agent's edit.
    const unknown = crew.workers.filter((worker) => !worker.backlog);
    await together(...unknown.map((worker) => unlessLost(crew, source.write(worker, first))));
    source.adopt(first, parsed);
    return source;
  }

  async read(idleWorker?: Worker): Promise<BacklogContent> {
    if (idleWorker) {
      await this.takeEdits(idleWorker);
      await this.writeBack(idleWorker);
    }
    const known = this.locate();
    const ids = new Map([...known].map(([id, task]) => [task.id, id]));
    const rename = (id: string) => ids.get(id) ?? id;
    const reading = this.reading(
      this.parsed.tasks.map((task) => ({ ...task, id: rename(task.id), dependsOn: task.dependsOn.map(rename) })),
    );
    const read = reconcile(this.journal.state, reading, false);
    if (hasChanges(this.journal.state, read)) this.journal.append(read);
    return reading;
  }

  async collect(worker: Worker, task: string): Promise<TaskStatus> {
    await this.takeEdits(worker, task);
    const marked = this.locate().get(task)?.status ?? "open";
    await this.setStatuses(worker, [task, marked]);
    return marked;
  }

  writeBack(worker: Worker, done?: string): Promise<void> {
    return this.setStatuses(worker, done === undefined ? undefined : [done, "done"]);
  }

  async amend(tasks: NewTask[], notes: { id: string; note: string }[]): Promise<boolean> {
    if (this.parsed.kind === "goal" || this.parsed.emptiness) return false;
    const located = this.locate();
    const noted = notes.reduce(
      (backlog, { id, note }) => withNote(backlog, located.get(id)?.id ?? id, note),
      this.backlog,
    );
    this.adopt(withTasks(noted, tasks));
    return true;
  }

  /** Accepts the edits in a worker's copy, unless it cannot be read or has lost an open task. */
  private async takeEdits(worker: Worker, claimant?: string): Promise<void> {
    let problem: string | undefined;
    try {
      const theirs = await this.readCopy(worker);
      // After a restart, nothing says what the copy was made from. With one worker, it was this backlog.
      const base = worker.backlog ?? (this.crew.workers.length > 1 ? theirs : this.backlog);
      if (isSameBacklog(base, theirs)) return;
      const found = mergeBacklogs({ base, ours: this.backlog, theirs }).backlog;
      const parsed = this.parsed.emptiness ? parseBacklogOrEmpty(found) : parseBacklog(found);
      const { tasks, kind } = parsed;
      const located = this.locate(tasks);
      const lost = [...this.locate().keys()].filter(
        (id) => this.journal.state.tasks.get(id)?.status === "open" && !located.has(id),
      );
      // Some prompts have the agent strike out the task that it finished. That is undone, but is no fault.
      if (kind === "goal") problem = "the goal is not the agent's to change";
      else if (lost.some((id) => id !== claimant)) problem = `open tasks were missing from it: ${list(lost)}`;
      else if (lost.length === 0) return this.adopt(found, parsed);

      const familiar = new Set([...located.values()]);
      const own = claimant === undefined ? undefined : located.get(claimant);
      const restored = withTasks(
        this.backlog,
        tasks.filter((task) => !familiar.has(task) && task.status === "open" && kind !== "goal"),
      );
      const ownId = claimant === undefined ? undefined : this.locate().get(claimant)?.id;
      this.adopt(own && ownId ? withStatuses(restored, new Map([[ownId, own.status]])) : restored);
    } catch (error) {
      if (!(error instanceof SandboxError)) throw error;
      problem = error.message;
    }
    if (!problem) return;
    // In a mounted tree the edit may be the user's.
    const { copy } = await worker.run("copyBacklog", { path: this.spec.path });
    const kept = copy ? `. The refused one is in ${copy}` : "";
    worker.notice("warning", `${this.spec.path} was put back as it had been: ${problem}${kept}`);
  }

  private async setStatuses(worker: Worker, mark: [string, TaskStatus] | undefined): Promise<void> {
    const { state } = this.journal;
    if (mark) this.marks.set(worker, mark);
    else this.marks.delete(worker);
    const marks = [...this.marks].flatMap(([{ id }, mark]) =>
      workerState(state, id).open?.task === mark[0] ? [mark] : [],
    );
    const all = this.withJournalStatuses(new Map(marks));
    if (all !== this.backlog) this.adopt(all);
    const hasOthers = marks.some((other) => other !== mark);
    await this.write(worker, hasOthers ? this.withJournalStatuses(new Map(mark && [mark])) : this.backlog);
  }

  private withJournalStatuses(exceptions: Map<string, TaskStatus>): Backlog {
    const wrong = new Map<string, TaskStatus>();
    for (const [id, task] of this.locate()) {
      const right = exceptions.get(id) ?? this.journal.state.tasks.get(id)?.status;
      if (right && right !== task.status) wrong.set(task.id, right);
    }
    return wrong.size > 0 ? withStatuses(this.backlog, wrong) : this.backlog;
  }

  /** The backlog's task for each of the journal's ids. They differ where an agent reworded a title. */
  private locate(tasks = this.parsed.tasks): Map<string, Task> {
    return matchTasks(
      [...this.journal.state.tasks.values()].filter((task) => !isOwnTask(task)),
      tasks,
    );
  }

  private reading(tasks: Task[]): BacklogContent {
    return backlogContent(tasks, { ...this.parsed, openEnded: this.parsed.kind === "goal" });
  }

  private adopt(backlog: Backlog, parsed = parseBacklogOrEmpty(backlog)): void {
    this.parsed = parsed;
    this.backlog = backlog;
    saveBacklog(this.spec, backlog);
  }

  private async readCopy(worker: Worker): Promise<Backlog> {
    const { path } = this.spec;
    const { files } = await worker.run("readBacklog", { path, isFile: this.backlog.files.has(path) });
    return { path, files: decodeFiles(files) };
  }

  private async write(worker: Worker, backlog: Backlog): Promise<void> {
    const { path, files } = backlog;
    const executable = this.spec.files.filter((file) => file.executable).map((file) => file.path);
    await worker.run("writeBacklog", { path, isFile: files.has(path), files: encodeFiles(files), executable });
    worker.backlog = backlog;
  }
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
