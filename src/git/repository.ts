import { randomBytes } from "node:crypto";
import { existsSync } from "node:fs";
import { link, mkdir, readdir, readFile, realpath, rm, writeFile } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import { hasCode, messageOf, SandboxError, UsageError } from "../base/errors.js";
import { git, tryGit } from "./git.js";

export type Repository = {
  /** The top of the working tree, with no symbolic link in it. */
  root: string;
  /** The git directory that all of the repository's worktrees share. */
  gitDir: string;
  id: string;
  /** Undefined on a detached HEAD. */
  branch: string | undefined;
};

/** A working tree and its git directory. */
export type WorkTree = Pick<Repository, "root" | "gitDir">;

export async function openRepository(cwd: string): Promise<Repository> {
  const top = await tryGit({ root: cwd }, ["rev-parse", "--show-toplevel"]);
  if (top.code !== 0 || !top.stdout) {
    throw new UsageError(`${cwd} is not in a git repository`, {
      detail: top.stderr,
      remedy: "Go to your project's working tree, or make one here with `git init` and a first commit.",
    });
  }
  const root = await realpath(top.stdout);
  const [common, head] = await Promise.all([
    git({ root }, ["rev-parse", "--git-common-dir"]),
    tryGit({ root }, ["symbolic-ref", "--quiet", "HEAD"]),
  ]);
  const gitDir = await realpath(resolve(root, common));
  const branch = head.code === 0 ? head.stdout.replace(/^refs\/heads\//, "") : undefined;
  return { root, gitDir, id: await readId(join(gitDir, "sandbox", "id")), branch };
}

/** Where the host keeps what belongs to one sandbox. */
export function sandboxFolder({ gitDir }: Repository, name: string): string {
  // The file that holds the repository's id is called `id`, which is also a valid name for a sandbox.
  return join(gitDir, "sandbox", name === "id" ? "id_" : name);
}

/** The names that have such a folder, in order. */
export async function namesWithFolder({ gitDir }: Repository): Promise<string[]> {
  const entries = await readdir(join(gitDir, "sandbox"), { withFileTypes: true });
  return entries.flatMap((entry) => (entry.isDirectory() ? entry.name.replace(/^id_$/, "id") : [])).sort();
}

/** Whether a sandbox has the repository's working tree, on whichever engine. */
export async function isMounted({ gitDir }: Repository): Promise<boolean> {
  const folder = join(gitDir, "sandbox");
  return (await readdir(folder)).some((name) => existsSync(join(folder, name, "mount")));
}

async function readId(file: string): Promise<string> {
  if (!existsSync(file)) {
    await createId(file).catch((cause) => {
      throw new SandboxError(`cannot write ${file}`, { cause, detail: messageOf(cause) });
    });
  }
  const id = (await readFile(file, "utf8")).trim();
  if (/^[0-9a-f]{12}$/.test(id)) return id;
  throw new SandboxError(`${file} does not hold a repository's id`, {
    remedy: "Put back the 12 hex digits from the names in `docker volume ls`, or delete the file to start afresh.",
  });
}

/** A link appears whole or not at all, and only the first of two racing commands makes it. */
async function createId(file: string): Promise<void> {
  const id = randomBytes(6).toString("hex");
  const draft = `${file}.${id}`;
  await mkdir(dirname(file), { recursive: true });
  await writeFile(draft, `${id}\n`);
  try {
    await link(draft, file).catch((error) => {
      // Some file systems have no hard links.
      if (!hasCode(error, "EPERM", "ENOTSUP", "ENOSYS")) throw error;
      return writeFile(file, `${id}\n`, { flag: "wx" });
    });
  } catch (error) {
    if (!hasCode(error, "EEXIST")) throw error;
  } finally {
    await rm(draft);
  }
}
