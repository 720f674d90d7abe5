import { together } from "../../../base/together.js";
import { assertMountNotHalted, awaitPublished } from "../mounted.js";
import { runTool } from "../process/tool.js";
import { backUp } from "./backup.js";
import { git, isAncestor, resolve, runGit } from "./git.js";
import { checkOutLfsFiles } from "./lfs.js";
import { readRecord } from "./record.js";
import { type Snapshot, type SnapshotOptions, Snapshots, writeExcludes } from "./snapshot.js";
import { isAbsent } from "./stamps.js";
import { resetSubmodule, submoduleWork } from "./submodules.js";
import { changedFiles, commitTree, noteTree } from "./trees.js";
import { OPERATION_FILES } from "./unfinished-merge.js";

export const RESCUE_REFS = "refs/sandbox/rescue";

/** The commit that is checked out, whether HEAD is on our branch, and a snapshot of the working tree. */
export type Position = Snapshot & { head: string; isOnBranch: boolean };

const snapshots = new Snapshots(".git/sandbox-index");

const branchRef = () => `refs/heads/${readRecord().branch}`;

/** Reads the workspace's position. If the agent left HEAD on no commit, the last good one counts as HEAD. */
export async function position(good: string, options?: SnapshotOptions): Promise<Position> {
  assertMountNotHalted();
  const [, { head, isOnBranch }] = await together(writeExcludes(), findHead(good));
  return { head, isOnBranch, ...(await snapshots.take(head, good, options)) };
}

async function findHead(good: string): Promise<Pick<Position, "head" | "isOnBranch">> {
  const asked = [`${good}^{tree}`, "HEAD^{commit}", "HEAD^{tree}", "--symbolic-full-name", "HEAD"];
  const { code, stdout } = await runGit(["rev-parse", ...asked, "--"], { accept: [0, 128] });
  const [goodTree, head, tree, ref] = stdout.toString().split("\n");
  if (code === 0 && goodTree && head && tree) {
    noteTree(good, goodTree);
    noteTree(head, tree);
    return { head, isOnBranch: ref === branchRef() };
  }
  // Without the good commit the repository is damaged, and this fails.
  await git(["cat-file", "-e", `${good}^{tree}`]);
  return { head: (await resolve("HEAD")) ?? good, isOnBranch: false };
}

/** Clears the locks, and the half-done merge or rebase, of git commands that were killed. */
export async function clearStaleGitState(): Promise<void> {
  // A fetch that is going on has an index and a lock of its own.
  const spared = ["(", "-path", ".git/objects", "-o", "-name", "sandbox-export-*", ")", "-prune"];
  await runTool(["find", ".git", ...spared, "-o", "-name", "*.lock", "-exec", "rm", "-rf", "{}", "+"], {
    accept: [0, 1],
  });
  const unfinished = Object.keys(OPERATION_FILES).map((name) => `.git/${name}`);
  if (!unfinished.every(isAbsent)) await runTool(["rm", "-rf", ...unfinished]);
}

/** Puts our branch and HEAD on a commit, wherever the agent left them. The working tree stays as it is. */
export async function moveTo(commit: string): Promise<void> {
  await pointAt(commit);
  await awaitPublished(commit);
}

/** Does what `moveTo` does, but does not wait for a mounted tree's branch to follow. */
export async function pointAt(commit: string): Promise<void> {
  const branch = branchRef();
  const tip = await resolve(branch);
  // The agent may have committed on our branch and then left it.
  if (tip && !(await isAncestor(tip, commit)) && !(await isRescued(tip))) await saveRescueRef("left-behind", tip);
  await git(["update-ref", branch, commit]);
  await git(["symbolic-ref", "HEAD", branch]);
  await replaceIndex(commit);
}

/** Replaces the agent's index, which may hold flags that hide changes or make git fail. */
async function replaceIndex(commit: string): Promise<void> {
  await runTool(["cp", "--preserve=timestamps", "--remove-destination", snapshots.index, ".git/index"]);
  if (!snapshots.holds(commit)) await git(["read-tree", "--reset", commit]);
}

/** A faster `moveTo`, from a position that has just been read and that needs no rescue. */
export async function moveOn(from: Position, commit = from.head): Promise<void> {
  if (!from.isOnBranch) return moveTo(commit);
  const [isMoved] = await together(compareAndSwapBranch(from.head, commit), replaceIndex(commit));
  if (!isMoved) return moveTo(commit);
  await awaitPublished(commit);
}

/** Returns false if anybody has moved the branch away from `from`. */
async function compareAndSwapBranch(from: string, to: string): Promise<boolean> {
  return from === to || (await runGit(["update-ref", branchRef(), to, from], { accept: [0, 128] })).code === 0;
}

/** Puts a commit out of the agent's reach, before the journal calls it good. */
export function backUpBranch(good: string): Promise<void> {
  return backUp(branchRef(), good);
}

/** Commits the working tree on top of HEAD. */
export async function commit(at: Position, message: string): Promise<string> {
  const made = await commitTree(at.tree, [at.head], message);
  await moveOn(at, made);
  return made;
}

/** Goes back to an earlier position, after keeping the present one under a rescue ref. Returns that ref's name. */
export async function rollBackTo(from: Position, to: Pick<Position, "head" | "tree">, name: string): Promise<string> {
  const { commit: rescued, rescue } = await rescuePosition(from, name);
  assertMountNotHalted();
  await snapshots.checkOut(to.tree);

  // Going back may have dropped a line of .gitignore. What that hid must not pass for the next task's work.
  const { tree } = await snapshots.take(to.head, to.head);
  if ((await changedFiles(to.tree, tree)).length > 0) {
    const whole = await git(["merge-tree", "--write-tree", "-Xours", `--merge-base=${to.tree}`, from.tree, tree], {
      accept: [0, 1],
    });
    await saveRescueRef(
      name,
      await commitTree(whole.split("\n")[0] ?? tree, [rescued], "Files that only the changes above ignored"),
    );
    await snapshots.checkOut(to.tree);
  }
  await moveTo(to.head);
  for (const { path, tip } of await submoduleWork()) {
    await saveRescueRef(`${name}-submodule-${path}`, tip);
    await resetSubmodule(path, to.tree);
  }
  await checkOutLfsFiles();
  return rescue;
}

/** Undoes a `rollBackTo`. The working tree must not have changed since. */
export async function restore({ head, tree }: Pick<Position, "head" | "tree">): Promise<void> {
  assertMountNotHalted();
  await snapshots.checkOut(tree);
  await moveTo(head);
  await checkOutLfsFiles();
}

/** Replaces a position that has just been read, whose commits are safe elsewhere. Without a tree, no file changes. */
export async function replacePosition(from: Position, to: { head: string; tree?: string | undefined }): Promise<void> {
  if (to.tree) await snapshots.checkOut(to.tree);
  await moveOn(from, to.head);
}

/** Keeps a position, with its uncommitted changes, under a rescue ref. */
export async function rescuePosition(at: Position, name: string): Promise<{ commit: string; rescue: string }> {
  const dirty = (await changedFiles(at.head, at.tree)).length > 0;
  const commit = dirty ? await commitTree(at.tree, [at.head], "Uncommitted changes") : at.head;
  return { commit, rescue: await saveRescueRef(name, commit) };
}

/** Runs something that should change nothing. Whatever it did change is set aside, and named in the result. */
export async function withChangesUndone<T>(
  good: string,
  name: string,
  action: () => Promise<T>,
): Promise<{ value: T; changed: string[] }> {
  const before = await position(good);
  let changed: string[] = [];
  const value = await action().finally(async () => {
    await clearStaleGitState();
    const after = await position(good);
    changed = await changedFiles(before.tree, after.tree);
    if (changed.length > 0 || after.head !== before.head) await rollBackTo(after, before, name);
  });
  return { value, changed };
}

/** Saves a commit under a rescue ref. A name that is used again keeps its earlier commits reachable too. */
export async function saveRescueRef(name: string, commit: string): Promise<string> {
  const ref = `refs/sandbox/${rescueName(name)}`;
  const earlier = await resolve(ref);
  const joined = earlier && !(await isAncestor(earlier, commit));
  const tip = joined ? await commitTree(`${commit}^{tree}`, [commit, earlier], "Set aside again") : commit;
  await git(["update-ref", ref, tip]);
  await backUp(ref, tip);
  return rescueName(name);
}

export function rescueName(text: string): string {
  return `rescue/${text.replace(/[^\w-]+/g, "-").slice(0, 100)}`;
}

async function isRescued(commit: string): Promise<boolean> {
  return (await git(["for-each-ref", "--count=1", `--contains=${commit}`, RESCUE_REFS])) !== "";
}
