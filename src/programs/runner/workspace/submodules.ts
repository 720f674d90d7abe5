import type { Readable } from "node:stream";
import { WORKSPACE } from "../../../wire/paths.js";
import type { Params } from "../../../wire/requests.js";
import { runTool } from "../process/tool.js";
import { removeFiles, writeFile } from "./files.js";
import { commitUncommitted, git, inSubmodule, runGit } from "./git.js";
import { readRecord, restsOn, saveRecord } from "./record.js";

/** Checks out a submodule from the host's pack. Its repository lies in its own folder. */
export async function receiveSubmodule({ path, head, shallow }: Params<"submodule">, pack: Readable): Promise<void> {
  const format = head.length === 64 ? "sha256" : "sha1";
  await runTool(["git", "init", "--quiet", `--object-format=${format}`, "--", path]);
  const inModule = inSubmodule(path);
  if (shallow.length > 0) await writeFile(`${path}/.git/shallow`, `${shallow.join("\n")}\n`);
  await git(["index-pack", "--stdin"], { ...inModule, input: pack });
  const record = readRecord();
  // A commit that the clone does not name yet is checked out once it does, since an agent may be at work now.
  const named = await git(["rev-parse", "--quiet", "--verify", `${restsOn()}:${path}`], { accept: [0, 1] });
  if (path in record.submodules && named && named !== head) return;
  await git(["checkout", "--quiet", "--detach", head], inModule);

  const parent = Object.keys(record.submodules).findLast((other) => path.startsWith(`${other}/`));
  // This only makes `git submodule` list it as present, and fails where .gitmodules does not name it.
  const init = ["submodule", "--quiet", "init", "--", parent ? path.slice(parent.length + 1) : path];
  await git(init, { ...(parent && inSubmodule(parent)), accept: [0, 1, 128] });
  saveRecord({ ...readRecord(), submodules: { ...record.submodules, [path]: head } });
}

/**
 * What has been done inside each submodule, as a commit in the workspace's own repository. That is the way by which
 * it is backed up and fetched.
 */
export async function submoduleWork(): Promise<{ path: string; tip: string }[]> {
  const work = [];
  for (const [path, sent] of Object.entries(readRecord().submodules)) {
    const tip = await commitSubmoduleWork(path, sent);
    if (!tip) continue;
    const { code } = await runGit(["cat-file", "-e", tip], { accept: [0, 1] });
    if (code !== 0) await copyOut(path, tip);
    work.push({ path, tip });
  }
  return work;
}

/** Git drafts a pack among its own objects, and under --mount a submodule's are on another volume than the workspace's. */
async function copyOut(path: string, tip: string): Promise<void> {
  const { cwd, env } = inSubmodule(path);
  const objects = `${WORKSPACE}/.git/objects`;
  // Relative, as a colon in the path would split it.
  const stores = { GIT_OBJECT_DIRECTORY: objects, GIT_ALTERNATE_OBJECT_DIRECTORIES: ".git/objects" };
  const args = ["pack-objects", "--quiet", "--revs", `${objects}/pack/pack`];
  await git(args, { cwd, env: { ...env, ...stores }, input: `${tip}\n` });
}

/** Puts a submodule on the commit that a tree names for it, where it has that commit. */
export async function resetSubmodule(path: string, tree: string): Promise<void> {
  const named = await git(["rev-parse", "--quiet", "--verify", `${tree}:${path}`], { accept: [0, 1] });
  const commit = named || readRecord().submodules[path] || "HEAD";
  await git(["checkout", "--quiet", "--force", "--detach", commit], { ...inSubmodule(path), accept: [0, 128] });
  await git(["clean", "--quiet", "--force", "-d"], inSubmodule(path));
}

async function commitSubmoduleWork(path: string, sent: string): Promise<string | undefined> {
  const inModule = inSubmodule(path);
  // The agent may have removed the submodule.
  const head = await git(["rev-parse", "--quiet", "--verify", "HEAD"], { env: inModule.env, accept: [0, 1, 128] });
  if (!head) return undefined;
  const index = `${WORKSPACE}/.git/sandbox-submodule-${process.pid}`;
  const own = { ...inModule, env: { ...inModule.env, GIT_INDEX_FILE: index } };
  await git(["read-tree", head], own);
  await git(["add", "--all", "--ignore-errors"], { ...own, accept: [0, 1] });
  const tree = await git(["write-tree"], own).finally(() => removeFiles([index]));

  const isClean = tree === (await git(["rev-parse", `${head}^{tree}`], inModule));
  if (isClean && head === sent) return undefined;
  // The host takes no commit whose history has a gap.
  const isShallow = (await git(["rev-parse", "--is-shallow-repository"], inModule)) === "true";
  return isClean && !isShallow ? head : commitUncommitted(tree, head, { ...inModule, isRoot: isShallow });
}
