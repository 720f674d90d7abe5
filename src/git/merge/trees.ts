import { mkdir } from "node:fs/promises";
import { join } from "node:path";
import { SandboxError } from "../../base/errors.js";
import { FALLBACK_IDENTITY } from "../../base/git-settings.js";
import { git, gitRecords, tryGit, withScratchIndex } from "../git.js";
import type { Entry } from "../objects.js";
import type { WorkTree } from "../repository.js";
import { withoutDrivers } from "./drivers.js";

// A merge is worked out among git's objects. No ref, index or file of the user's changes for it.

/** The new entries by path. An undefined entry deletes the file. */
export type Changes = Map<string, Entry | undefined>;

export type MergedTree = { tree: string; conflicts?: undefined } | { conflicts: string[] };

const USAGE_ERROR = 129;

export function indexInfo(changes: Changes, idLength: number): string {
  const gone = { mode: "0", id: "0".repeat(idLength) };
  return [...changes].map(([path, { mode, id } = gone]) => `${mode} ${id}\t${path}\0`).join("");
}

/** The tree of a commit, with some files changed. */
export async function treeWith(repository: WorkTree, tree: string, changes: Changes): Promise<string> {
  if (changes.size === 0) return git(repository, ["rev-parse", `${tree}^{tree}`]);
  return withScratchIndex(process.env, async (env) => {
    await git(repository, ["read-tree", tree], { env });
    await git(repository, ["update-index", "-z", "--index-info"], { env, input: indexInfo(changes, tree.length) });
    return git(repository, ["write-tree"], { env });
  });
}

/** Makes a temporary commit, which no ref will point to. */
export function scratchCommit(repository: WorkTree, tree: string, parent: string): Promise<string> {
  return git(repository, [...FALLBACK_IDENTITY, "commit-tree", "--no-gpg-sign", "-p", parent, "-m", "Scratch", tree]);
}

export async function mergeTrees(repository: WorkTree, ours: string, theirs: string): Promise<MergedTree> {
  const args = ["merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", ours, theirs];
  const { code, stdout, stderr } = await tryGit(repository, args);
  if (code === USAGE_ERROR) return mergeInScratchTree(repository, ours, theirs);
  const [tree, ...conflicts] = stdout.split("\0").filter(Boolean);
  if (!tree || (code !== 0 && code !== 1)) throw new SandboxError("git merge-tree failed", { detail: stderr });
  return code === 0 ? { tree } : { conflicts };
}

/** Before 2.38, git merges only in a working tree. That tree receives the agent's files, so no driver may run in it. */
export async function mergeInScratchTree(
  repository: WorkTree,
  ours: string,
  theirs: string,
  base?: string,
): Promise<MergedTree> {
  const bases = base ? [base] : (await git(repository, ["merge-base", "--all", ours, theirs])).split("\n");
  return withScratchIndex(await withoutDrivers(repository), async (given, folder) => {
    const scratch = { root: join(folder, "tree") };
    const env = { ...given, GIT_DIR: repository.gitDir, GIT_WORK_TREE: scratch.root };
    await mkdir(scratch.root);
    await git(scratch, ["read-tree", ours], { env });
    const args = ["-c", "core.sparseCheckout=false", "merge-recursive", ...bases, "--", ours, theirs];
    const { code, stderr } = await tryGit(scratch, args, { env });
    if (code === 0) return { tree: await git(scratch, ["write-tree"], { env }) };
    if (code !== 1) throw new SandboxError("git merge-recursive failed", { detail: stderr });
    const unmerged = await gitRecords(scratch, ["ls-files", "-z", "--unmerged"], { env });
    return { conflicts: [...new Set(unmerged.map((record) => record.replace(/^[^\t]*\t/, "")))] };
  });
}
