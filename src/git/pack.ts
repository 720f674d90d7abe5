import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { resolve } from "node:path";
import { PassThrough } from "node:stream";
import type { Upload } from "../base/archive.js";
import { SandboxError, UsageError } from "../base/errors.js";
import { commitOf, type GitFolder, git, startGit, tryGit } from "./git.js";
import type { Repository } from "./repository.js";

export type Packed = Upload & {
  /** In a shallow clone, the commits whose parents are missing. */
  shallow: string[];
};

export async function headCommit(repository: Repository): Promise<string> {
  const head = await commitOf(repository, "HEAD");
  if (head) return head;
  throw new UsageError("this branch has no commit yet, and a sandbox starts from one", {
    remedy: 'Make one: git add --all && git commit --message "Start"',
  });
}

/** The history of a commit, after `known`, and nothing else: no other branch, no stash, no config. */
export async function packHistory(folder: GitFolder, head: string, ...known: (string | undefined)[]): Promise<Packed> {
  const shallow = await shallowEnds(folder, head);
  const input = `${head}\n${known.map((commit) => (commit ? `^${commit}\n` : "")).join("")}`;
  const packing = startGit(folder, ["pack-objects", "--revs", "--stdout", "--delta-base-offset", "--quiet"], { input });
  // Piped at once, because Node drains the output of a process that has ended, if nobody reads it yet.
  const pack = packing.stdout.pipe(new PassThrough());
  pack.once("close", () => packing.stdout.destroy());
  const done = packing.ended.then(async ({ code, stderr }) => {
    if (code === 0) return;
    const remote = await promisorRemote(folder);
    if (remote === undefined) throw new SandboxError("cannot pack the repository's history", { detail: stderr });
    throw new SandboxError(`this is a partial clone, and git cannot download its missing history from ${remote}`, {
      detail: stderr,
      remedy: `Try again when ${remote} can be reached, or work in a full clone or one made with --depth 1.`,
    });
  });
  // The caller awaits `done` only after sending, and an earlier failure must not end the process.
  void Promise.allSettled([done]);
  return { shallow, stream: pack, done };
}

async function shallowEnds(folder: GitFolder, head: string): Promise<string[]> {
  const file = resolve(folder.root, await git(folder, ["rev-parse", "--git-path", "shallow"]));
  if (!existsSync(file)) return [];
  const cut = new Set((await readFile(file, "utf8")).split("\n"));
  const roots = await git(folder, ["rev-list", "--max-parents=0", head, "--"]);
  return roots.split("\n").filter((root) => cut.has(root));
}

/** Counts the commits that a sandbox lacks. Its own commits do not count when they come back by a merge. */
export async function commitsMissing(repository: Repository, head: string, known: string[]): Promise<number> {
  return Number(
    await git(repository, ["rev-list", "--count", "--no-merges", "--ignore-missing", head, "--not", ...known, "--"]),
  );
}

/** The remote from which a partial clone downloads the objects that it lacks. Undefined in a full clone. */
async function promisorRemote(folder: GitFolder): Promise<string | undefined> {
  const keys = String.raw`^(remote\..*\.promisor|extensions\.partialclone)$`;
  const { stdout } = await tryGit(folder, ["config", "--get-regexp", keys]);
  const [, marked, named] = /^(?:remote\.(.*)\.promisor true|extensions\.partialclone (.*))$/m.exec(stdout) ?? [];
  return marked ?? named;
}

/** Says that git is going to download history, where that is so. Asking downloads nothing. */
export async function partialCloneWarning(folder: GitFolder): Promise<string | undefined> {
  const remote = await promisorRemote(folder);
  if (remote === undefined) return undefined;
  const listed = await git(folder, ["rev-list", "--objects", "--missing=print", "--quiet", "HEAD", "--"]);
  const missing = listed.match(/^\?/gm)?.length;
  return missing
    ? `this is a partial clone, and a sandbox gets the branch's whole history, so git downloads what is missing from ${remote} (at least ${missing} of its objects). A clone made with --depth 1 needs no download`
    : undefined;
}
