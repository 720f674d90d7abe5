import { randomUUID } from "node:crypto";
import { rmSync } from "node:fs";
import { mergeBacklogs } from "../../../backlog/files/merge/index.js";
import { isTicketFile } from "../../../backlog/files/paths.js";
import { UsageError } from "../../../base/errors.js";
import { runGit } from "../workspace/git.js";
import { isBelow, readRecord } from "../workspace/record.js";
import { heldFiles } from "../workspace/snapshot.js";
import { branchGit, filesBetween, IN_BRANCH } from "./repository.js";

/** Commits or trees. */
export type Sides = { base: string; ours: string; theirs: string };

/**
 * Where there are `conflicts`, the tree holds those files with conflict markers. One that can have none, because it is
 * binary or one side has deleted it, is as `theirs` has it. So a clone that rests on `ours` has both versions.
 */
export type Merged = { tree: string; conflicts: string[] };

/** Merges in the coordinator's repository. The backlog never conflicts, because it is merged task by task. */
export async function mergeTrees(sides: Sides): Promise<Merged> {
  const { base, ours, theirs } = sides;
  const options = ["--write-tree", "-z", "--name-only", "--no-messages", `--merge-base=${base}`];
  const { code, stdout } = await runGit(
    ["-c", "merge.directoryRenames=false", "merge-tree", ...options, ours, theirs],
    {
      ...IN_BRANCH,
      // The project's own rules, such as merge=union, hold here too.
      env: { ...IN_BRANCH.env, GIT_ATTR_SOURCE: ours },
      accept: [0, 1],
    },
  );
  const [tree = "", ...named] = stdout.toString().split("\0").filter(Boolean);
  if (code === 0) return { tree, conflicts: [] };

  const { backlog } = readRecord();
  const inBacklog = named.filter(
    (path) => path === backlog || (backlog && isBelow(path, backlog) && isTicketFile(path)),
  );
  const conflicts = named.length > 0 ? named.filter((path) => !inBacklog.includes(path)) : ["."];
  const marked = await filesBetween(ours, tree);
  // A ticket is one task, so its later version stands.
  const yielding = named.filter((path) => inBacklog.includes(path) || !marked.includes(path));
  if (yielding.length === 0) return { tree, conflicts };
  const entries = await entriesOf(theirs, yielding);
  const whole = entries.find(({ path, mode }) => path === backlog && mode !== "0");
  const merged = whole && (await mergeByTask(whole.path, sides));
  if (whole && merged) whole.blob = await branchGit(["hash-object", "-w", "--stdin"], { input: merged });
  return { tree: await withEntries(tree, entries), conflicts };
}

/** A worker never commits the notes or a held file, so its merge lacks what the user's commit has done to those. */
export async function withHeldFilesOf(commit: string, tree: string): Promise<string> {
  const held = heldFiles();
  const paths = (await filesBetween(tree, commit)).filter((path) => held.some((one) => isBelow(path, one)));
  return paths.length > 0 ? withEntries(tree, await entriesOf(commit, paths)) : tree;
}

/** A file for git's index. One with the mode 0 is removed. */
type Entry = { path: string; mode: string; blob: string };

async function entriesOf(tree: string, paths: string[]): Promise<Entry[]> {
  const entries: Entry[] = [];
  for (const path of paths) {
    const listed = await branchGit(["ls-tree", "--format=%(objectmode) %(objectname)", tree, "--", path]);
    const [mode = "0", blob = "0".repeat(tree.length)] = listed ? listed.split(" ") : [];
    entries.push({ path, mode, blob });
  }
  return entries;
}

async function mergeByTask(path: string, { base, ours, theirs }: Sides): Promise<Buffer | undefined> {
  const read = async (side: string) => {
    const { stdout } = await runGit(["cat-file", "blob", `${side}:${path}`], { ...IN_BRANCH, accept: [0, 128] });
    return { path, files: new Map([[path, stdout]]) };
  };
  try {
    return mergeBacklogs({
      base: await read(base),
      ours: await read(ours),
      theirs: await read(theirs),
    }).backlog.files.get(path);
  } catch (error) {
    if (error instanceof UsageError) return undefined;
    throw error;
  }
}

async function withEntries(tree: string, entries: Entry[]): Promise<string> {
  const env = { GIT_INDEX_FILE: `${IN_BRANCH.cwd}/index-${randomUUID()}` };
  try {
    await branchGit(["read-tree", tree], { env });
    await branchGit(["update-index", "-z", "--index-info"], {
      env,
      input: entries.map(({ path, mode, blob }) => `${mode} ${blob}\t${path}\0`).join(""),
    });
    return await branchGit(["write-tree"], { env });
  } finally {
    rmSync(env.GIT_INDEX_FILE, { force: true });
  }
}
