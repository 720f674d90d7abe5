import { existsSync, lstatSync, readdirSync, readlinkSync, type Stats } from "node:fs";
import { join, posix, resolve } from "node:path";
import { hasCode, SandboxError } from "../../base/errors.js";
import { type GitFolder, git, gitRecords, tryGit } from "../git.js";
import { type Difference, type Entry, MODE } from "../objects.js";

// Git itself overwrites ignored files in a merge, so the disk is looked at directly.

const OPERATIONS_IN_PROGRESS = [
  ["MERGE_HEAD", "merge", "git merge --abort"],
  ["rebase-merge", "rebase", "git rebase --abort"],
  ["rebase-apply", "rebase or `git am`", "git rebase --abort"],
  ["CHERRY_PICK_HEAD", "cherry-pick", "git cherry-pick --abort"],
  ["REVERT_HEAD", "revert", "git revert --abort"],
  ["sequencer", "cherry-pick or revert", "git cherry-pick --quit"],
  ["BISECT_LOG", "bisect", "git bisect reset"],
] as const;

const PATHS_AT_ONCE = 100;

export async function refuseWhileBusy(repository: GitFolder): Promise<void> {
  const folder = resolve(repository.root, await git(repository, ["rev-parse", "--git-dir"]));
  const [, what, command] = OPERATIONS_IN_PROGRESS.find(([file]) => existsSync(join(folder, file))) ?? [];
  if (what) {
    throw new SandboxError(`a ${what} is in progress here`, { remedy: `Finish it first, or give it up: ${command}` });
  }
  if (await git(repository, ["ls-files", "--unmerged"])) {
    throw new SandboxError("this working tree has unresolved conflicts", { remedy: "Resolve them first: git status" });
  }
  if (existsSync(join(folder, "index.lock"))) {
    throw new SandboxError("another git command is running in this repository", {
      remedy: `Wait for it. If there is none, delete ${join(folder, "index.lock")}`,
    });
  }
}

/** The files whose uncommitted content these changes to HEAD would destroy. One that has the new content is safe. */
export async function findObstacles(repository: GitFolder, head: string, changes: Difference[]): Promise<string[]> {
  if (changes.length === 0) return [];
  const tracked = new Set(changes.flatMap(({ path, before }) => (before ? path.toLowerCase() : [])));
  // Where the file system ignores case, a renamed file is found under its new name too.
  const isLeaving = (path: string, other: Difference) =>
    other.before && !other.after && lstatInTree(repository, other.path)?.ino === lstatInTree(repository, path)?.ino;
  const present = changes.flatMap((change) => {
    const found = lstatInTree(repository, change.path);
    const isRenamed = () =>
      !change.before && tracked.has(change.path.toLowerCase()) && changes.some((old) => isLeaving(change.path, old));
    return found && !isRenamed() ? { ...change, found } : [];
  });
  const replaced = new Set(
    changes.flatMap(({ path, before }) => (before && before.mode !== MODE.submodule ? path : [])),
  );
  const inFolders = present
    .filter(({ found, after }) => found.isDirectory() && after && after.mode !== MODE.submodule)
    .flatMap(({ path }) => filesBelow(repository, path));
  const asFolders = changes
    .flatMap(({ path, after }) => (after ? foldersAbove(path) : []))
    .filter(
      (folder, index, all) => folder !== all[index - 1] && lstatInTree(repository, folder)?.isDirectory() === false,
    );
  const files = present.filter(({ found }) => !found.isDirectory());
  const found = [
    ...[...inFolders, ...asFolders].filter((path) => !replaced.has(path)),
    ...(await edited(repository, files)),
    ...(await staged(repository, head, changes)),
  ];
  return [...new Set(found)].sort();
}

/** Also returns undefined for a path behind a symbolic link, which git replaces and does not follow. */
function lstatInTree({ root }: GitFolder, path: string): Stats | undefined {
  const look = (inner: string) => {
    try {
      return lstatSync(join(root, inner));
    } catch (error) {
      if (hasCode(error, "ENOENT", "ENOTDIR")) return undefined;
      throw error;
    }
  };
  const found = look(path);
  return found && foldersAbove(path).every((folder) => look(folder)?.isDirectory()) ? found : undefined;
}

function foldersAbove(path: string): string[] {
  const above = posix.dirname(path);
  return above === "." ? [] : [...foldersAbove(above), above];
}

function filesBelow(repository: GitFolder, folder: string): string[] {
  return readdirSync(join(repository.root, folder), { withFileTypes: true }).flatMap((entry) =>
    entry.isDirectory() ? filesBelow(repository, `${folder}/${entry.name}`) : `${folder}/${entry.name}`,
  );
}

type Present = Difference & { found: Stats };

async function edited(repository: GitFolder, present: Present[]): Promise<string[]> {
  const heedsMode = (await tryGit(repository, ["config", "--type=bool", "core.fileMode"])).stdout !== "false";
  const fits = ({ found }: Present, { mode }: Entry) =>
    !heedsMode || (found.isSymbolicLink() ? MODE.link : found.mode & 0o100 ? MODE.executable : MODE.file) === mode;
  const differs = (file: Present, id: string | undefined) =>
    ![file.before, file.after].some((entry) => entry && entry.id === id && fits(file, entry));

  let suspects = present.filter(({ found }) => found.isFile());
  // A file that is committed with CRLF has its id only if it is read as it is.
  for (const options of [["--no-filters"], []]) {
    const ids: string[] = [];
    for (let start = 0; start < suspects.length; start += PATHS_AT_ONCE) {
      const paths = suspects.slice(start, start + PATHS_AT_ONCE).map(({ path }) => path);
      ids.push(...(await git(repository, ["hash-object", ...options, "--", ...paths])).split("\n"));
    }
    suspects = suspects.filter((file, index) => differs(file, ids[index]));
  }
  for (const file of present.filter(({ found }) => !found.isFile())) {
    const input = file.found.isSymbolicLink() && readlinkSync(join(repository.root, file.path));
    if (!input || differs(file, await git(repository, ["hash-object", "--stdin"], { input }))) suspects.push(file);
  }
  return suspects.map(({ path }) => path);
}

async function staged(repository: GitFolder, head: string, changes: Difference[]): Promise<string[]> {
  const records = await gitRecords(repository, ["diff-index", "--cached", "-z", "--no-renames", head, "--"]);
  const incoming = new Map(changes.map(({ path, after }) => [path, after]));
  const folders = new Set(changes.flatMap(({ path, after }) => (after ? foldersAbove(path) : [])));
  return records.filter((path, index) => {
    if (index % 2 === 0) return false;
    const [, mode, , id, status] = records[index - 1]?.split(" ") ?? [];
    const after = incoming.get(path);
    if (incoming.has(path)) return after ? after.id !== id || after.mode !== mode : status !== "D";
    return status === "A" && (folders.has(path) || foldersAbove(path).some((folder) => incoming.get(folder)));
  });
}
