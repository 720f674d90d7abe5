import { existsSync } from "node:fs";
import { cp } from "node:fs/promises";
import { resolve } from "node:path";
import { FALLBACK_IDENTITY } from "../base/git-settings.js";
import { git, gitRecords, isAncestor, tryGit, withScratchIndex } from "./git.js";
import { withInstalledFilters } from "./merge/drivers.js";
import type { Repository } from "./repository.js";
import { isEnvFile } from "./sent-files.js";

const SUBJECT = "Uncommitted changes from the host";

export async function uncommittedPaths(repository: Repository): Promise<string[]> {
  const args = ["status", "--porcelain", "-z", "--no-renames", "--ignore-submodules", "--untracked-files=normal"];
  // A filter may be a script in the tree, which a sandbox that mounts the tree can rewrite.
  const env = await withInstalledFilters(repository);
  return (await gitRecords(repository, args, { env })).map((record) => record.slice(3));
}

type Changes = {
  head: string;
  /** The files that are sent to the sandbox separately. They are never committed if they are untracked. */
  sent: string[];
  /** The sandbox's base, if it has no commit beyond that. */
  untouched?: string;
};

/** The working tree as a commit on top of HEAD, or HEAD if they are the same. No ref, index or file changes. */
export async function commitChanges(repository: Repository, { head, sent, untouched }: Changes): Promise<string> {
  const tree = await workingTree(repository, sent);
  const parents = await parentsFor(repository, head, untouched);
  const [first = head] = parents;
  if (parents.length === 1 && tree === (await git(repository, ["rev-parse", `${first}^{tree}`]))) return first;

  // With HEAD's date, the same changes give the same commit each time.
  const date = await git(repository, ["log", "-1", "--no-show-signature", "--format=%cI", head]);
  const env = { ...process.env, GIT_AUTHOR_DATE: date, GIT_COMMITTER_DATE: date };
  const hasIdentity = (await tryGit(repository, ["var", "GIT_COMMITTER_IDENT"])).code === 0;
  const identity = hasIdentity ? [] : FALLBACK_IDENTITY;
  const links = parents.flatMap((parent) => ["-p", parent]);
  return git(repository, [...identity, "commit-tree", "--no-gpg-sign", ...links, "-m", SUBJECT, tree], { env });
}

/** New changes go on top of those that were sent before, so that they are a fast-forward. */
async function parentsFor(repository: Repository, head: string, base: string | undefined): Promise<string[]> {
  if (!base) return [head];
  const { stdout } = await tryGit(repository, ["log", "-1", "--no-show-signature", "--format=%s", base, "--"]);
  if (stdout !== SUBJECT) return [head];
  return (await isAncestor(repository, head, base)) ? [base] : [head, base];
}

async function workingTree(repository: Repository, sent: string[]): Promise<string> {
  return withScratchIndex(process.env, async (env) => {
    const index = resolve(repository.root, await git(repository, ["rev-parse", "--git-path", "index"]));
    if (existsSync(index)) await cp(index, env.GIT_INDEX_FILE, { preserveTimestamps: true });
    await git(repository, ["add", "--update"], { env });
    const untracked = await gitRecords(repository, ["ls-files", "-z", "--others", "--exclude-standard"], { env });
    // A name that ends in a slash is another repository.
    const added = untracked.filter((path) => !path.endsWith("/") && !isEnvFile(path) && !sent.includes(path));
    const input = added.map((path) => `${path}\0`).join("");
    await git(repository, ["update-index", "--add", "--replace", "-z", "--stdin"], { env, input });
    return await git(repository, ["write-tree"], { env });
  });
}
