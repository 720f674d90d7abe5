import { randomUUID } from "node:crypto";
import { rmSync } from "node:fs";
import { mergeBacklogs } from "../../../backlog/files/merge/index.js";
import { isTicketFile } from "../../../backlog/files/paths.js";
import { groupBy } from "../../../base/collections.js";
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

/** These are git's numbers for the sides of a conflict. */
const [OURS, THEIRS] = ["2", "3"];

/** Merges in the coordinator's repository. The backlog never conflicts, because it is merged task by task. */
export async function mergeTrees(sides: Sides): Promise<Merged> {
  const { base, ours, theirs } = sides;
  const options = ["--write-tree", "-z", "--no-messages", `--merge-base=${base}`];
  const { code, stdout } = await runGit(
    ["-c", "merge.directoryRenames=false", "merge-tree", ...options, ours, theirs],
    {
      ...IN_BRANCH,
      // The project's own rules, such as merge=union, hold here too.
      env: { ...IN_BRANCH.env, GIT_ATTR_SOURCE: ours },
      accept: [0, 1],
    },
  );
  const [tree = "", ...records] = stdout.toString().split("\0").filter(Boolean);
  if (code === 0) return { tree, conflicts: [] };
  if (records.length === 0) return { tree, conflicts: ["."] };

  const { backlog } = readRecord();
  const conflicts: string[] = [];
  const entries: Entry[] = [];
  for (const [path, versions] of groupBy(records.map(parseVersion), ({ path }) => path)) {
    const [our, their = absent(path, tree)] = [OURS, THEIRS].map((side) =>
      versions.find(({ stage }) => stage === side),
    );
    if (path === backlog || (backlog && isBelow(path, backlog) && isTicketFile(path))) {
      // A ticket is one task, so its later version stands.
      const merged = path === backlog && their.mode !== "0" && (await mergeByTask(path, sides));
      const blob = merged ? await branchGit(["hash-object", "-w", "--stdin"], { input: merged }) : their.blob;
      entries.push({ ...their, blob });
      continue;
    }
    conflicts.push(path);
    if ((await entryOf(tree, path)).blob === our?.blob) entries.push(their);
  }
  return { tree: await withEntries(tree, entries), conflicts };
}

/** Reads one side's version of a conflicting file, which has the path that the file has after any rename. */
function parseVersion(record: string): Entry & { stage: string } {
  const [, mode = "", blob = "", stage = "", path = ""] = /^(\d+) (\w+) (\d)\t(.*)$/s.exec(record) ?? [];
  return { path, mode, blob, stage };
}

/** A worker never commits the notes or a held file, so its merge lacks what the user's commit has done to those. */
export async function withHeldFilesOf(commit: string, tree: string): Promise<string> {
  const held = heldFiles();
  const paths = (await filesBetween(tree, commit)).filter((path) => held.some((one) => isBelow(path, one)));
  const entries: Entry[] = [];
  for (const path of paths) entries.push(await entryOf(commit, path));
  return withEntries(tree, entries);
}

/** A file for git's index. One with the mode 0 is removed. */
type Entry = { path: string; mode: string; blob: string };

/** `hash` is any, and gives the length of this repository's hashes. */
function absent(path: string, hash: string): Entry {
  return { path, mode: "0", blob: "0".repeat(hash.length) };
}

async function entryOf(tree: string, path: string): Promise<Entry> {
  const listed = await branchGit(["ls-tree", "--format=%(objectmode) %(objectname)", tree, "--", path]);
  const [mode, blob] = listed.split(" ");
  return mode && blob ? { path, mode, blob } : absent(path, tree);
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
  if (entries.length === 0) return tree;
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
