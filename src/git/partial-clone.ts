import { type GitFolder, git, tryGit } from "./git.js";

/** The remote from which a partial clone downloads the objects that it lacks. Undefined in a full clone. */
export async function promisorRemote(folder: GitFolder): Promise<string | undefined> {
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
