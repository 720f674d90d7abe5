import {
  type Backlog,
  isTicketFile,
  matchTasks,
  type ParsedBacklog,
  parseBacklog,
  parseBacklogOrEmpty,
  withNote,
  withStatuses,
  withTasks,
} from "../../../backlog/files/index.js";
import type { NewTask, Task } from "../../../backlog/task.js";
import type { TaskStatus } from "../../../backlog/task-status.js";
import { SandboxError } from "../../../base/errors.js";
import { list } from "../../../base/format.js";
import { backlogContent, withReopened } from "../../../run/backlog/content.js";
import { hasChanges, reconcile } from "../../../run/backlog/reconcile.js";
import type { BacklogContent } from "../../../run/prompt.js";
import type { RunState } from "../../../run/state.js";
import { AGENT_HOME } from "../../../wire/paths.js";
import type { Journal } from "../journal.js";
import { assertMountNotHalted, isMounted } from "../mounted.js";
import { runTool } from "../process/tool.js";
import { readFiles, removeFiles, writeFiles } from "../workspace/files.js";
import { decoded, holdUntracked } from "../workspace/sent.js";
import { type FilesSpec, findSavedBacklog, saveBacklog } from "./saved-backlog.js";
import type { Source } from "./source.js";

/** A backlog in the workspace. The agent may edit it, so the runner keeps the last sound copy for itself. */
export class FileSource implements Source {
  private parsed: ParsedBacklog;

  private constructor(
    private readonly journal: Journal,
    private readonly spec: FilesSpec,
    private backlog: Backlog,
  ) {
    this.parsed = parseBacklogOrEmpty(backlog);
  }

  /** Starts from the host's backlog. What agents added here stays, and so do their notes while the host's is unchanged. */
  static async open(journal: Journal, spec: FilesSpec): Promise<FileSource> {
    const files = new Map(spec.files.map(decoded).map(({ path, content }) => [path, content]));
    await holdUntracked([...files.keys()], journal.state.good, spec.path);
    const source = new FileSource(journal, spec, { path: spec.path, files });
    const sent = withReopened(source.parsed.tasks, spec.reopened);
    const hosts = isMounted() ? asMounted(sent, journal.state) : sent;

    const kept = findSavedBacklog(spec);
    const known = [...journal.state.tasks.values()].filter((task) => task.added);
    const added = kept
      ? [...matchTasks(known, parseBacklogOrEmpty(kept.backlog).tasks)].map(([id, task]) => ({ ...task, id }))
      : [];
    journal.append(reconcile(journal.state, source.reading(kept?.current ? [...hosts, ...added] : hosts), true));

    if (kept?.current) source.adopt(kept.backlog);
    else {
      const titles = new Set(hosts.map(({ title }) => title));
      // Whoever empties a backlog wants none of its tasks.
      const wanted =
        hosts.length > 0 ? added.filter(({ status, title }) => status === "open" && !titles.has(title)) : [];
      const first = withTasks(source.backlog, wanted);
      // Written before it is kept, or a kill in between would pass the old file off as the agent's edit.
      await source.write(first);
      source.adopt(first);
    }
    return source;
  }

  async read(): Promise<BacklogContent> {
    await this.takeEdits();
    await this.writeBack();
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

  async collect(task: string): Promise<TaskStatus> {
    await this.takeEdits(task);
    const marked = this.locate().get(task)?.status ?? "open";
    await this.setStatuses(task, marked);
    return marked;
  }

  writeBack(done?: string): Promise<void> {
    return this.setStatuses(done, "done");
  }

  async amend(tasks: NewTask[], notes: { id: string; note: string }[]): Promise<boolean> {
    if (this.parsed.kind === "goal" || this.parsed.emptiness) return false;
    const located = this.locate();
    const noted = notes.reduce(
      (backlog, { id, note }) => withNote(backlog, located.get(id)?.id ?? id, note),
      this.backlog,
    );
    const amended = withTasks(noted, tasks);
    await this.write(amended);
    this.adopt(amended);
    return true;
  }

  /** Accepts the workspace's copy, unless it cannot be read or has lost an open task. */
  private async takeEdits(claimant?: string): Promise<void> {
    let problem: string | undefined;
    try {
      const found = await this.readWorkspace();
      if (changes(this.backlog, found).length + changes(found, this.backlog).length === 0) return;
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
    const aside = `${AGENT_HOME}/refused-backlog-${Date.now()}`;
    const { code } = await runTool(["cp", "-R", "--", this.spec.path, aside], { accept: [0, 1] });
    const copy = code === 0 ? `. The refused one is in ${aside}` : "";
    this.journal.notice("warning", `${this.spec.path} was put back as it had been: ${problem}${copy}`);
  }

  private async setStatuses(exception: string | undefined, status: TaskStatus): Promise<void> {
    const wrong = new Map<string, TaskStatus>();
    for (const [id, task] of this.locate()) {
      const right = id === exception ? status : this.journal.state.tasks.get(id)?.status;
      if (right && right !== task.status) wrong.set(task.id, right);
    }
    if (wrong.size > 0) this.adopt(withStatuses(this.backlog, wrong));
    await this.write(this.backlog);
  }

  /** The backlog's task for each of the journal's ids. They differ where an agent reworded a title. */
  private locate(tasks = this.parsed.tasks): Map<string, Task> {
    return matchTasks([...this.journal.state.tasks.values()], tasks);
  }

  private reading(tasks: Task[]): BacklogContent {
    return backlogContent(tasks, { ...this.parsed, openEnded: this.parsed.kind === "goal" });
  }

  private adopt(backlog: Backlog, parsed = parseBacklogOrEmpty(backlog)): void {
    this.parsed = parsed;
    this.backlog = backlog;
    saveBacklog(this.spec, backlog);
  }

  private async readWorkspace(): Promise<Backlog> {
    const { path } = this.spec;
    const isFile = this.backlog.files.has(path);
    const found = [...(await readFiles(path))].filter(([name]) => (isFile ? name === path : isTicketFile(name)));
    if (isFile && found.length === 0) return { path, files: new Map([[path, Buffer.alloc(0)]]) };
    return { path, files: new Map(found) };
  }

  private async write(backlog: Backlog): Promise<void> {
    assertMountNotHalted();
    const found = await this.readWorkspace();
    const due = changes(found, backlog);
    const gone = [...found.files.keys()].filter((path) => !backlog.files.has(path));
    if (due.length + gone.length === 0) return;
    const executable = new Set(this.spec.files.filter((file) => file.executable).map(({ path }) => path));
    await writeFiles(due.map(([path, content]) => ({ path, content, executable: executable.has(path) })));
    await removeFiles(gone);
  }
}

/** The files of `to` that `from` lacks or has otherwise. */
function changes(from: Backlog, to: Backlog): [string, Buffer][] {
  return [...to.files].filter(([path, content]) => !from.files.get(path)?.equals(content));
}

/**
 * In a mounted tree the host's backlog is the one that the agent edits, so its unchecked edits come back with it. It
 * also has every status at once, so a finished task that is open between two iterations was reopened by the user.
 */
function asMounted(tasks: Task[], state: RunState): Task[] {
  return tasks.map((task) => {
    const known = state.tasks.get(task.id);
    if (known?.settledIn !== undefined && task.status === "open" && !state.openEnded)
      return { ...task, reopened: state.open ? known.reopened : `after run ${known.settledIn}` };
    const isSuspect = known?.status === "open" && (state.open || state.pending === task.id);
    return known && isSuspect ? { ...task, status: known.status, verify: known.verify } : task;
  });
}
