import { existsSync } from "node:fs";
import { mkdir, realpath } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import writeFileAtomic from "write-file-atomic";
import { withNote, withTasks } from "../backlog/files/index.js";
import type { NewTask, Task } from "../backlog/task.js";
import { UsageError } from "../base/errors.js";
import { findBacklog } from "../config/backlog-files.js";
import { parseTasks, trackerSource, withTracker } from "../config/backlog-tracker.js";
import { asPathIfMeant, loadConfig } from "../config/load.js";
import { placeFor, relativeTo, type Tree } from "../config/paths.js";
import { openRepository, type Repository } from "../git/repository.js";
import { isTrackerSource, sourceLabel } from "../wire/spec.js";
import type { Project } from "./load/project.js";
import type { Context } from "./sandbox/sandbox.js";
import { withApprovedTracker } from "./tracker-access.js";

export type Listed = { label: string; tasks: Task[]; warnings?: string[] };

/** The backlog on the host. A named file needs no repository. */
export async function listTasks({ cwd, env, emit }: Context, source: string | undefined): Promise<Listed> {
  const repository = await openRepository(cwd).catch((error: unknown) => {
    if (source === undefined || !(error instanceof UsageError)) throw error;
    return undefined;
  });
  const listed = await readTasks(repository, cwd, source, env);
  for (const text of listed.warnings ?? []) emit({ type: "warning", text });
  return listed;
}

/** The backlog as it is understood. A file or folder that is named here may lie anywhere. */
export async function readTasks(
  repository: Repository | undefined,
  cwd: string,
  source: string | undefined,
  env: NodeJS.ProcessEnv,
): Promise<Listed> {
  if (source !== undefined && parseTasks(source).from === "files") return readNamed(cwd, source);
  const config = await loadConfig(repository, env);
  const tasks = parseTasks(source === undefined ? config.tasks : asPathIfMeant(source, config));
  if (tasks.from === "none") throw new UsageError("with `tasks: none` there is no backlog to list, only the prompt");
  if (tasks.from === "files") {
    const { at, parsed } = await findBacklog(repository ?? treeAt(await realpath(cwd)), tasks.path);
    return { label: at.real, tasks: parsed.tasks, warnings: parsed.warnings };
  }
  const tracker = await trackerSource(tasks.name, repository, config, env);
  const listed = await withApprovedTracker({ repository, config, env }, tracker, (issues) => issues.list());
  return { label: sourceLabel(tracker), tasks: listed };
}

function treeAt(root: string): Tree {
  return { root, gitDir: join(root, ".git") };
}

async function readNamed(cwd: string, source: string): Promise<Listed> {
  if (!source || !existsSync(resolve(cwd, source))) {
    throw new UsageError(`there is no backlog at ${JSON.stringify(source)}`, {
      remedy: "Give a file, a folder of tickets, or a tracker such as `github`.",
    });
  }
  const [here, target] = await Promise.all([realpath(cwd), realpath(resolve(cwd, source))]);
  // Messages name the file as it was typed, where that is below the current folder.
  const root = target.startsWith(join(here, "/")) ? here : dirname(target);
  const { parsed } = await findBacklog(treeAt(root), relativeTo(root, target));
  return { label: source, tasks: parsed.tasks, warnings: parsed.warnings };
}

/** Adds tasks to the host's backlog, and notes to those that it has. */
export async function addTasks(
  { repository, job, walls }: Project,
  tasks: NewTask[],
  notes: { id: string; note: string }[],
  env: NodeJS.ProcessEnv,
): Promise<void> {
  const source = job.backlog?.source;
  if (!source || source.from === "prompt") throw new UsageError("there is no backlog to add tasks to");
  if (isTrackerSource(source)) {
    return withTracker(source, { env, cas: walls.cas }, async (issues) => {
      for (const { id, note } of notes) await issues.comment(id, note);
      for (const task of tasks) await issues.create(task);
    });
  }
  // Read again, since the user may have edited it while the audit ran.
  const { backlog } = await findBacklog(repository, source.path);
  const amended = notes.reduce((changed, { id, note }) => withNote(changed, id, note), backlog);
  for (const [path, bytes] of withTasks(amended, tasks).files) {
    if (backlog.files.get(path)?.equals(bytes)) continue;
    const file = await placeFor(repository, path, "tasks");
    await mkdir(dirname(file), { recursive: true });
    await writeFileAtomic(file, bytes);
  }
}
