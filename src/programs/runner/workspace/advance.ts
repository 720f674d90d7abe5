import type { Readable } from "node:stream";
import { list } from "../../../base/format.js";
import type { Params } from "../../../wire/requests.js";
import { lastRun } from "../begin-run.js";
import { runTool } from "../process/tool.js";
import { addShallowEnds } from "./backup.js";
import { backUpBranch, clearStaleGitState, moveTo, position } from "./branch.js";
import { git, gitList, isAncestor, runGit } from "./git.js";
import { checkOutLfsFiles } from "./lfs.js";
import { readRecord, saveRecord, withoutBacklog } from "./record.js";
import { changedFiles } from "./trees.js";

/**
 * Fast-forwards an idle workspace to the host's commit, which becomes its base and its last good commit. Returns
 * the reason where it does not.
 */
export async function advanceBranch({ head, shallow }: Params<"advance">, pack: Readable): Promise<string | undefined> {
  const last = await lastRun();
  if (last && !last.state.ending) return "its interrupted run has to end first";
  await git(["index-pack", "--stdin"], { input: pack });
  await addShallowEnds(shallow);
  if ((await runGit(["rev-list", "--quiet", head], { accept: [0, 128] })).code !== 0) {
    return "the new commits need history that its shallow clone lacks";
  }
  const at = await position(readRecord().base);
  if (!(await isAncestor(at.head, head))) return "it has commits of its own";
  const incoming = await changedFiles(at.head, head);
  const endangered = await findOverwritten(at, head);
  if (endangered.length > 0) return `that would overwrite files in it: ${list(endangered, 5)}`;

  await backUpBranch(head);
  await clearStaleGitState();
  await moveTo(at.head);
  // With two trees, the files that are the same in both keep their uncommitted changes.
  await git(["read-tree", "--reset", "-u", at.head, head]);
  await moveTo(head);

  const record = readRecord();
  const tracked = await gitList(["ls-tree", "-r", "-z", "--name-only", head]);
  const isTracked = (path: string) => tracked.some((file) => file === path || file.startsWith(`${path}/`));
  const dropped = Object.keys(record.submodules).filter((path) => incoming.includes(path) && !isTracked(path));
  saveRecord({
    ...record,
    base: head,
    afterRun: last?.run ?? 0,
    held: record.held.filter((path) => !isTracked(path)),
    // Git leaves the folder of a submodule that is gone, and the next commit would bring it back.
    generated: [...record.generated, ...dropped.map((path) => `${path}/`)],
  });
  await checkOutLfsFiles();
  return undefined;
}

/** The uncommitted changes and ignored files that the new commit would overwrite. Git checks only the former. */
async function findOverwritten(at: { head: string; tree: string }, target: string): Promise<string[]> {
  const differing = new Set(await changedFiles(at.tree, target));
  const incoming = new Set(await changedFiles(at.head, target));
  const edited = (await changedFiles(at.head, at.tree)).filter((path) => incoming.has(path) && differing.has(path));

  const added = await gitList(["diff-tree", "-r", "-z", "--name-only", "--diff-filter=A", at.tree, target]);
  // A file that the host sent untracked, and has committed since, may be overwritten.
  const sent = readRecord().held.filter((path) => path !== ".env");
  const input = added.flatMap((path) => (incoming.has(path) && !sent.includes(path) ? `./${path}\0` : [])).join("");
  const find = ["find", "-files0-from", "-", "-maxdepth", "0", "!", "-type", "d", "-print0"];
  const { stdout } = await runTool(find, { input, accept: [0, 1] });
  const ignored = stdout.toString().split("\0").filter(Boolean);
  return withoutBacklog([...edited, ...ignored.map((path) => path.slice(2))]);
}
