import { randomUUID } from "node:crypto";
import { rmSync } from "node:fs";
import { mergeBacklogs } from "../../../backlog/files/merge/index.js";
import { UsageError } from "../../../base/errors.js";
import { runGit } from "../workspace/git.js";
import { isBelow, readRecord } from "../workspace/record.js";
import { branchGit, IN_BRANCH } from "./repository.js";

/** Commits or trees. */
export type Sides = { base: string; ours: string; theirs: string };

/** Where there are `conflicts`, the tree holds those files with conflict markers. */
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
  const inBacklog = named.filter((path) => backlog !== undefined && isBelow(path, backlog));
  const conflicts = named.length > 0 ? named.filter((path) => !inBacklog.includes(path)) : ["."];
  if (inBacklog.length === 0) return { tree, conflicts };
  const entries = await Promise.all(inBacklog.map((path) => resolveBacklogFile(path, sides, path === backlog)));
  return { tree: await withEntries(tree, entries), conflicts };
}

/** Returns the file's line for git's index. A ticket is one task, so its later version stands. */
async function resolveBacklogFile(path: string, sides: Sides, isWholeBacklog: boolean): Promise<string> {
  const listed = await branchGit(["ls-tree", "--format=%(objectmode) %(objectname)", sides.theirs, "--", path]);
  const [mode = "0", blob = "0".repeat(sides.theirs.length)] = listed ? listed.split(" ") : [];
  const merged = isWholeBacklog && listed ? await mergeByTask(path, sides) : undefined;
  return `${mode} ${merged ? await branchGit(["hash-object", "-w", "--stdin"], { input: merged }) : blob}\t${path}`;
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

async function withEntries(tree: string, entries: string[]): Promise<string> {
  const env = { GIT_INDEX_FILE: `${IN_BRANCH.cwd}/index-${randomUUID()}` };
  try {
    await branchGit(["read-tree", tree], { env });
    await branchGit(["update-index", "-z", "--index-info"], {
      env,
      input: entries.map((entry) => `${entry}\0`).join(""),
    });
    return await branchGit(["write-tree"], { env });
  } finally {
    rmSync(env.GIT_INDEX_FILE, { force: true });
  }
}
