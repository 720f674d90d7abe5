import { type Backlog, isTicketFile, MAX_BACKLOG_BYTES } from "../../backlog/files/index.js";
import { tryParseTasks } from "../../backlog/files/merge/index.js";
import type { Task } from "../../backlog/task.js";
import { sha256 } from "../../base/hash.js";
import type { FileBacklog } from "../../config/backlog-files.js";
import { isAncestor, tryGit } from "../../git/git.js";
import { entriesOf, readBlobs } from "../../git/objects.js";
import { namesWithFolder, type Repository } from "../../git/repository.js";
import { isSameTitle } from "../../run/backlog/titles.js";
import { decodeFiles } from "../../wire/merge-inputs.js";
import { readLastMerge } from "../store/merge-inputs.js";

// An open task that a sandbox has done is either not merged yet, or was merged and then reopened. Only the backlog's
// earlier versions tell which.

/** A tick stays from one version to the next, so the search only has to get past the edits since it was removed. */
const MOST_VERSIONS = 20;
const MOST_FILES_READ = 5_000;

/** `event` names the commit or merge that made this version. */
type Version = { event: string; tasks: Task[] };

/** The open tasks that an earlier version had as done or blocked, each with a mark that names that version. */
export async function reopenedTasks(
  repository: Repository,
  { backlog, parsed }: FileBacklog,
): Promise<[string, string][]> {
  const open = new Map(parsed.tasks.filter(({ status }) => status === "open").map((task) => [task.id, task]));
  if (parsed.kind === "goal" || open.size === 0) return [];
  const openAgain = ({ id, title }: Task) => {
    const now = open.get(id);
    return now !== undefined && isSameTitle(id, title, now.title);
  };

  const committed = await committedVersions(repository, backlog.path);
  // A merge ticks an untracked or uncommitted task on disk alone, so git has no record of that.
  const inGit = new Set(committed[0]?.tasks.filter(openAgain).map(({ id }) => id));
  const merged = (await mergedVersions(repository, backlog.path)).map(({ event, tasks }) => ({
    event,
    tasks: tasks.filter(({ id }) => !inGit.has(id)),
  }));

  const marks = new Map<string, string>();
  for (const { event, tasks } of [...merged, ...committed]) {
    const found = tasks.filter((task) => task.status !== "open" && openAgain(task) && !marks.has(task.id));
    const mark = found.length > 0 ? markOf(event, tasks) : "";
    for (const { id } of found) marks.set(id, mark);
  }
  return [...marks];
}

function markOf(event: string, tasks: Task[]): string {
  return sha256(JSON.stringify([event, tasks.map(({ id, status }) => [id, status])])).slice(0, 12);
}

/** Newest first. A commit is named by its author's date, which a rebase keeps. */
async function committedVersions(repository: Repository, path: string): Promise<Version[]> {
  const log = ["rev-list", "--date-order", `--max-count=${MOST_VERSIONS}`, "--format=%H %at", "HEAD", "--", path];
  const { stdout } = await tryGit(repository, ["--literal-pathspecs", ...log]);
  const versions: Version[] = [];
  let filesRead = 0;
  for (const [, commit = "", event = ""] of stdout.matchAll(/^([0-9a-f]{40,}) (\d+)$/gm)) {
    // The newest two hold a tick that has just been removed, however large the backlog is.
    if (versions.length >= 2 && filesRead > MOST_FILES_READ) break;
    const backlog = await backlogAt(repository, commit, path);
    filesRead += backlog.files.size;
    versions.push({ event, tasks: (backlog.files.size > 0 && tryParseTasks(backlog)) || [] });
  }
  return versions;
}

async function backlogAt(repository: Repository, commit: string, path: string): Promise<Backlog> {
  const all = await entriesOf(repository, commit, path);
  const entries = new Map([...all].filter(([file]) => file === path || isTicketFile(file)));
  const blobs = await readBlobs(repository, [...entries.values()], MAX_BACKLOG_BYTES);
  return { path, files: new Map([...entries].map(([file, { id }]) => [file, blobs.get(id) ?? Buffer.alloc(0)])) };
}

/** What the last merge of each sandbox brought into this working tree, unless that merge has been undone. */
async function mergedVersions(repository: Repository, path: string): Promise<Version[]> {
  const versions: Version[] = [];
  for (const name of await namesWithFolder(repository)) {
    const last = await readLastMerge(repository, name);
    if (!last?.backlog || last.root !== repository.root || !(await isAncestor(repository, last.commit, "HEAD")))
      continue;
    const files = [...decodeFiles(last.backlog.now)].filter(([file]) => file === path || file.startsWith(`${path}/`));
    const event = `${last.commit} ${last.backlog.sent}`;
    if (files.length > 0) versions.push({ event, tasks: tryParseTasks({ path, files: new Map(files) }) ?? [] });
  }
  return versions;
}
