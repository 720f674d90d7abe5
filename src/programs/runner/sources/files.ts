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
import { hasChanges, reconcile } from "../../../run/backlog/reconcile.js";
import { isOwnTask } from "../../../run/own-tasks.js";
import type { BacklogContent } from "../../../run/prompt.js";
import { workerState } from "../../../run/workers.js";
import { decodeFiles, encodeFiles } from "../../../wire/merge-inputs.js";
import { type Crew, unlessLost } from "../crew/crew.js";
import type { Worker } from "../crew/member.js";
import type { Journal } from "../journal.js";
import type { Coordinator } from "../landing/coordinator.js";
import { contentOf, hostBacklog, recordOutdated, takeHostBacklog } from "./host-backlog.js";
import { type FilesSpec, findSavedBacklog, findWorkersCopy, saveBacklog, saveWorkersCopy } from "./saved-backlog.js";
import type { Source } from "./source.js";

type Mark = [task: string, status: TaskStatus];

/**
 * A backlog in files. Each worker has a copy that its agent may edit, and the coordinator keeps the last sound one, into
 * which it merges their edits task by task.
 */
export class FileSource implements Source {
  private parsed: ParsedBacklog;
  /** How each worker's agent has marked its own task. A mark counts only in that worker, until the work lands. */
  private readonly marks = new Map<Worker, Mark>();

  private constructor(
    private readonly journal: Journal,
    private readonly crew: Crew,
    private spec: FilesSpec,
    private backlog: Backlog,
  ) {
    this.parsed = parseBacklogOrEmpty(backlog);
  }

  static async open({ journal, crew }: Coordinator, spec: FilesSpec): Promise<FileSource> {
    const saved = findSavedBacklog(spec);
    for (const worker of crew.workers) {
      const { open, cut } = workerState(journal.state, worker.id);
      // A copy in which no agent was at work gives way to a newer backlog of the host.
      if (saved?.current || open || cut) worker.backlog = findWorkersCopy(spec.path, worker.id);
    }
    if (!saved?.current) recordOutdated(journal, spec);
    const first = takeHostBacklog(journal, spec, saved);
    const source = new FileSource(journal, crew, spec, first);
    // Written before it is kept, or a kill in between would pass the old file off as the agent's edit.
    const unknown = saved?.current ? [] : crew.workers.filter((worker) => !worker.backlog);
    await together(...unknown.map((worker) => unlessLost(crew, source.write(worker, first))));
    saveBacklog(spec, first);
    return source;
  }

  /** It awaits nothing, because the workers' edits may come in at any moment. */
  replace(spec: FilesSpec): void {
    // A task that an agent has added stays only if the journal knows of it.
    this.updateJournal();
    const { backlog } = mergeBacklogs({ base: hostBacklog(this.spec), ours: hostBacklog(spec), theirs: this.backlog });
    this.spec = spec;
    this.adopt(takeHostBacklog(this.journal, spec, { backlog, current: true }));
    this.updateStatuses();
  }

  async read(idleWorker?: Worker): Promise<BacklogContent> {
    if (idleWorker) {
      await this.takeEdits(idleWorker);
      await this.writeBack(idleWorker);
    }
    return this.updateJournal();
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

  private updateJournal(): BacklogContent {
    const ids = new Map([...this.locate()].map(([id, task]) => [task.id, id]));
    const rename = (id: string) => ids.get(id) ?? id;
    const reading = contentOf(
      this.parsed,
      this.parsed.tasks.map((task) => ({ ...task, id: rename(task.id), dependsOn: task.dependsOn.map(rename) })),
    );
    const read = reconcile(this.journal.state, reading, false);
    if (hasChanges(this.journal.state, read)) this.journal.append(read);
    return reading;
  }

  /** Accepts the edits in a worker's copy, unless it cannot be read or has lost an open task. */
  private async takeEdits(worker: Worker, claimant?: string): Promise<void> {
    let problem: string | undefined;
    try {
      const theirs = await this.readCopy(worker);
      // An earlier release did not save what the copy was made from. With one worker, it was this backlog.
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

  private async setStatuses(worker: Worker, mark: Mark | undefined): Promise<void> {
    if (mark) this.marks.set(worker, mark);
    else this.marks.delete(worker);
    const hasOthers = this.updateStatuses().some((other) => other !== mark);
    await this.write(worker, hasOthers ? this.withJournalStatuses(new Map(mark && [mark])) : this.backlog);
  }

  /** Gives the backlog the journal's statuses, apart from the marks of open iterations, which it returns. */
  private updateStatuses(): Mark[] {
    const marks = [...this.marks].flatMap(([{ id }, mark]) =>
      workerState(this.journal.state, id).open?.task === mark[0] ? [mark] : [],
    );
    const all = this.withJournalStatuses(new Map(marks));
    if (all !== this.backlog) this.adopt(all);
    return marks;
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
    if (worker.backlog !== backlog) saveWorkersCopy(backlog, worker.id);
    worker.backlog = backlog;
  }
}
