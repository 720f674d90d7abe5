import { existsSync } from "node:fs";
import { lstat, readFile, realpath } from "node:fs/promises";
import { join, relative, resolve } from "node:path";
import { commitOf, gitRecords, tryGit } from "./git.js";
import { isMounted, type Repository } from "./repository.js";

// Git obeys the config of a repository that it enters, and a mounted sandbox's agent can put one into the tree.

/** `root` is where git finds it on this machine, and is missing where that does not have the commit. */
export type Submodule = { path: string; head: string; root?: string };

/** The submodules of a commit, each before those inside it. */
export async function listSubmodules(repository: Repository, commit: string): Promise<Submodule[]> {
  const below = async (root: string, tree: string, prefix: string): Promise<Submodule[]> => {
    if ((await tryGit({ root }, ["cat-file", "-e", `${tree}:.gitmodules`])).code !== 0) return [];
    const found: Submodule[] = [];
    for (const link of await listGitlinks({ root }, tree)) {
      const { head } = link;
      const path = prefix + link.path;
      const inner = await gitDirOf(repository, root, path);
      const isHere = inner && (await commitOf({ root: inner }, head));
      found.push({ path, head, root: isHere ? inner : undefined });
      if (isHere) found.push(...(await below(inner, head, `${path}/`)));
    }
    return found;
  };
  return below(repository.root, commit, "");
}

export async function listGitlinks(place: { root: string }, commit: string): Promise<Submodule[]> {
  return (await gitRecords(place, ["ls-tree", "-r", "-d", "-z", commit])).flatMap((entry) => {
    const [, head, path] = /^160000 commit (\w+)\t(.*)$/s.exec(entry) ?? [];
    return head && path ? { path, head } : [];
  });
}

/** A submodule's git directory, where that lies in the repository's own and so out of an agent's reach. */
export async function absorbedGitDir({ root, gitDir }: Repository, path: string): Promise<string | undefined> {
  const file = join(root, path, ".git");
  if (!existsSync(file)) return undefined;
  const info = await lstat(file);
  if (!info.isFile() || info.size > 2 ** 16) return undefined;
  const [, named] = /^gitdir: ([^\0]+?)\r?\n?$/.exec(await readFile(file, "utf8")) ?? [];
  if (!named || !existsSync(resolve(root, path, named))) return undefined;
  const found = await realpath(resolve(root, path, named));
  return /^(worktrees\/[^/]+\/)?modules\//.test(relative(gitDir, found)) ? found : undefined;
}

async function gitDirOf(repository: Repository, parent: string, path: string): Promise<string | undefined> {
  const absorbed = await absorbedGitDir(repository, path);
  const tree = join(repository.root, path);
  if (absorbed || !existsSync(join(tree, ".git")) || (await isMounted(repository))) return absorbed;
  // An agent may have left one before its sandbox was removed, but cannot have written this setting.
  const { stdout } = await tryGit({ root: parent }, ["config", "--local", "--get-regexp", "^submodule\\."]);
  return stdout ? tree : undefined;
}
