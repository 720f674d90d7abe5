import { existsSync } from "node:fs";
import { chmod, lstat, mkdir, readFile, realpath, rm, writeFile } from "node:fs/promises";
import { homedir } from "node:os";
import { join, posix, resolve, sep } from "node:path";
import { ifPresent, UsageError } from "../../../base/errors.js";
import { gitRecords, tryGit } from "../../../git/git.js";
import { type Repository, sandboxFolder } from "../../../git/repository.js";
import { absorbedGitDir, listGitlinks } from "../../../git/submodules.js";

// The working tree that --mount shares. No git command here reads a file's content, which could run a filter, or
// enters another repository.

const DEPENDENCIES = new Map([
  ["package.json", "node_modules"],
  ["composer.json", "vendor"],
  ["pyproject.toml", ".venv"],
  ["requirements.txt", ".venv"],
]);

/** The folders that the sandbox has its own of, and the file on this machine that is its .env. */
export type PrivatePaths = { folders: string[]; submodules: string[]; env?: string };

const USE_A_CLONE = "Leave the flag out, and the sandbox works in a clone.";

export async function checkMountable(repository: Repository): Promise<void> {
  const { root, gitDir } = repository;
  const refuse = (what: string, remedy = USE_A_CLONE) => new UsageError(`--mount cannot share ${what}`, { remedy });
  if (gitDir !== join(root, ".git")) {
    throw refuse(
      "a linked worktree, or any tree whose .git lies elsewhere",
      `${USE_A_CLONE} Or mount the main working tree.`,
    );
  }
  // The sandbox's .git hides the user's under that one spelling.
  const [real, alias] = await Promise.all([lstat(gitDir), ifPresent(lstat(join(root, ".GIT")))]);
  if (alias?.ino === real.ino) {
    throw refuse(
      "a tree on a file system that ignores case, where .GIT would be your .git",
      `${USE_A_CLONE} Or keep the project on a case-sensitive volume, which on a Mac Disk Utility can add.`,
    );
  }
  if (existsSync(join(gitDir, "reftable"))) throw refuse("a repository that keeps its refs in a reftable");
  for (const { path } of await listGitlinks(repository, "HEAD")) {
    if (!existsSync(join(root, path, ".git")) || (await absorbedGitDir(repository, path))) continue;
    throw refuse(
      `a submodule that keeps its git directory outside your .git: ${path}`,
      "If it is yours, and no agent has put it there: git submodule absorbgitdirs",
    );
  }

  // Whether or not it is there yet, the agent could write a file that the config takes in.
  const args = ["config", "--show-origin", "--type=path", "-z", "--get-regexp", "^include(if\\..*)?\\.path$"];
  const { stdout } = await tryGit(repository, args);
  for (const [, origin = "", path = ""] of stdout.matchAll(/file:([^\0]*)\0[^\n]*\n([^\0]*)\0/g)) {
    const file = resolve(root, origin, "..", path);
    if (file.startsWith(root + sep) && !file.startsWith(gitDir + sep)) {
      throw refuse(`a tree that holds part of your git config: ${file}`);
    }
  }
  if (`${await ifPresent(realpath(homedir()))}${sep}`.startsWith(root + sep)) throw refuse("your home folder");
}

/** Makes the mount points, which the engine would otherwise make as root. */
export async function preparePrivatePaths(repository: Repository, name: string): Promise<PrivatePaths> {
  const tracked = await gitRecords(repository, ["ls-tree", "-r", "-z", "--name-only", "HEAD"]);
  // Setup clears away dependencies that it did not install, so those at the top are covered even with no tracked manifest.
  const atTop = [...DEPENDENCIES].filter((names) => names.some((name) => existsSync(join(repository.root, name))));
  const wanted = [...tracked, ...atTop.map(([manifest]) => manifest)].flatMap((path) => {
    const folder = DEPENDENCIES.get(posix.basename(path));
    return folder ? posix.join(posix.dirname(path), folder) : [];
  });
  const own = ownFolder(repository, name);
  // A cover stays once it is there, or the agent could lift it by committing a file below it.
  const covered = (await ifPresent(readFile(join(own, "covered"), "utf8")))?.split("\0") ?? [];
  const isTracked = (path: string) =>
    !covered.includes(path) && tracked.some((file) => file === path || file.startsWith(`${path}/`));
  // A submodule's .git is a file in the tree, which says whose config the user's git obeys there.
  const links = (await listGitlinks(repository, "HEAD")).map(({ path }) => path);
  const dropped = covered.filter((path) => existsSync(join(repository.root, path, ".git")));
  const others = [...wanted, ...dropped].filter((path) => !links.includes(path) && !isTracked(path));
  const [folders, submodules] = [await makeFolders(repository, others), await makeFolders(repository, links)];

  const target = isTracked(".env") ? undefined : await mountPoint(repository, ".env");
  const found = target ? await ifPresent(lstat(target)) : undefined;
  const hidesEnv = target && !found?.isDirectory();
  await mkdir(own, { recursive: true, mode: 0o700 });
  await writeFile(
    join(own, "covered"),
    [...new Set([...covered, ...folders, ...submodules, ...(hidesEnv ? [".env"] : [])])].join("\0"),
  );
  if (!hidesEnv) return { folders, submodules };
  if (!found) await Promise.all([target, join(own, "made-env")].map((file) => writeFile(file, "", { flag: "a" })));
  const env = join(own, "env");
  await writeFile(env, "", { flag: "a" });
  // The agent's uid may not be the user's. The folder keeps everyone else out.
  await chmod(env, 0o666);
  return { folders, submodules, env };
}

/** Returns the paths that can be mounted on. */
async function makeFolders(repository: Repository, paths: string[]): Promise<string[]> {
  const made: string[] = [];
  for (const path of new Set(paths)) {
    const target = await mountPoint(repository, path);
    if (!target) continue;
    await mkdir(target, { recursive: true });
    made.push(path);
  }
  return made;
}

/** Takes away the sandbox's .env, and the empty one that was made to mount it on. */
export async function removePrivatePaths(repository: Repository, name: string): Promise<void> {
  const own = ownFolder(repository, name);
  const env = join(repository.root, ".env");
  const [made, found] = await Promise.all([join(own, "made-env"), env].map((file) => ifPresent(lstat(file))));
  if (made && found?.isFile() && found.size === 0) await rm(env);
  await rm(own, { recursive: true, force: true });
}

function ownFolder(repository: Repository, name: string): string {
  return join(sandboxFolder(repository, name), "mount");
}

/** Undefined where its folder is gone. */
async function mountPoint({ root }: Repository, path: string): Promise<string | undefined> {
  const target = join(root, path);
  const parent = await ifPresent(realpath(join(target, "..")));
  if (!parent) return undefined;
  if (parent === join(target, "..") && !(await ifPresent(lstat(target)))?.isSymbolicLink()) return target;
  throw new UsageError(`--mount cannot give the sandbox its own ${path}, because of a symbolic link`);
}

/** What the user's git ignores now, and those of its rules that are not in the tree. */
export async function ignoredHere(repository: Repository): Promise<{ ignored: string[]; patterns: string }> {
  const listed = await gitRecords(repository, ["ls-files", "-z", "-oi", "--exclude-standard", "--directory"]);
  // A folder is also listed when all that it holds is ignored, and the agent may have to add a file to that.
  const input = listed.map((path) => `./${path}\0`).join("");
  const matched = await tryGit(repository, ["check-ignore", "-z", "--stdin"], { input });
  const ignored = matched.stdout.split("\0").flatMap((path) => path.slice(2) || []);

  const named = await tryGit(repository, ["config", "--type=path", "--get", "core.excludesFile"]);
  const usual = join(process.env.XDG_CONFIG_HOME || join(homedir(), ".config"), "git", "ignore");
  const files = [resolve(repository.root, named.stdout || usual), join(repository.gitDir, "info", "exclude")];
  const texts = await Promise.all(files.map((file) => ifPresent(readFile(file, "utf8"))));
  return { ignored, patterns: texts.map((text = "") => `${text}\n`).join("") };
}
