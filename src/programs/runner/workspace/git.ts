import type { Readable, Writable } from "node:stream";
import { SandboxError } from "../../../base/errors.js";
import { FALLBACK_IDENTITY, gitConfigEnv } from "../../../base/git-settings.js";
import type { Commit } from "../../../run/events.js";
import { RECENT_COMMITS } from "../../../run/prompt.js";
import { LFS_STORAGE } from "../../../wire/lfs.js";
import { WORKSPACE } from "../../../wire/paths.js";
import { runTool, type ToolOptions, type ToolResult } from "../process/tool.js";

// These beat whatever the agent has put into the repository's config.
const SETTINGS = Object.entries({
  "core.hooksPath": "/dev/null",
  "core.excludesFile": "/dev/null",
  "core.fsmonitor": "false",
  "core.ignoreStat": "false",
  "core.trustctime": "true",
  "core.checkStat": "default",
  "core.untrackedCache": "false",
  "core.sparseCheckout": "false",
  "core.splitIndex": "false",
  "core.quotePath": "false",
  "checkout.workers": "0",
  "color.ui": "never",
  "commit.gpgSign": "false",
  "filter.lfs.process": "git-lfs filter-process --skip",
  "filter.lfs.required": "true",
  "lfs.storage": LFS_STORAGE,
});

const GIT_ENV = {
  GIT_DIR: `${WORKSPACE}/.git`,
  GIT_WORK_TREE: WORKSPACE,
  GIT_CONFIG_GLOBAL: "/dev/null",
  GIT_NO_REPLACE_OBJECTS: "1",
  GIT_LITERAL_PATHSPECS: "1",
  ...gitConfigEnv(SETTINGS),
};

export function runGit(args: string[], options: ToolOptions = {}): Promise<ToolResult> {
  return runTool(["git", ...args], { ...options, env: { ...GIT_ENV, ...options.env } });
}

export async function git(args: string[], options?: ToolOptions): Promise<string> {
  return (await runGit(args, options)).stdout.toString().trimEnd();
}

/** For output that `-z` separates. A list that is cut short would be a wrong one. */
export async function gitList(args: string[], options?: ToolOptions): Promise<string[]> {
  const { stdout, cut } = await runGit(args, options);
  if (cut) throw new SandboxError(`"git ${args[0]}" lists more files than can be handled`);
  return stdout.toString().split("\0").filter(Boolean);
}

/** The options with which a git command runs in a submodule. */
export function inSubmodule(path: string): { cwd: string; env: Record<string, string> } {
  const cwd = `${WORKSPACE}/${path}`;
  return { cwd, env: { GIT_DIR: `${cwd}/.git`, GIT_WORK_TREE: cwd } };
}

export async function resolve(revision: string, accept = [0, 1]): Promise<string | undefined> {
  return (await git(["rev-parse", "--quiet", "--verify", `${revision}^{commit}`], { accept })) || undefined;
}

/** Filters these hashes down to the objects that the repository has. */
export async function existingObjects(hashes: string[], options?: ToolOptions): Promise<string[]> {
  const input = hashes.map((hash) => `${hash}\n`).join("");
  const found = await git(["cat-file", "--batch-check=%(objectname)"], { ...options, input });
  return found.split("\n").filter((line) => hashes.includes(line));
}

/** The input with which git walks the history of these tips, apart from that of the excluded commits. */
export function revisionInput(tips: string[], excluded: string[]): string {
  return `${[...tips, ...excluded.map((hash) => `^${hash}`)].join("\n")}\n`;
}

/** Writes a pack of these objects, without the history of those in `have` that the repository knows. */
export async function writePack(
  want: string[],
  have: string[],
  output: Writable,
  options?: ToolOptions,
): Promise<void> {
  const input = revisionInput(want, await existingObjects(have, options));
  await git(["pack-objects", "--quiet", "--revs", "--thin", "--stdout"], { ...options, input, output });
}

/** Takes in a small pack as loose objects, as a pack for each task would slow git down by morning. */
export async function unpackObjects(pack: Readable, options?: ToolOptions): Promise<void> {
  await git(["unpack-objects", "-q"], { ...options, input: pack });
}

export async function isAncestor(ancestor: string, commit: string, options?: ToolOptions): Promise<boolean> {
  return (
    ancestor === commit ||
    (await runGit(["merge-base", "--is-ancestor", ancestor, commit], { ...options, accept: [0, 1] })).code === 0
  );
}

/** With HEAD's date, the same changes give the same commit at each fetch. */
export async function commitUncommitted(
  tree: string,
  head: string,
  { isRoot, message = "Uncommitted changes", ...options }: ToolOptions & { isRoot?: boolean; message?: string } = {},
): Promise<string> {
  const date = await git(["log", "-1", "--format=%cI", head], options);
  const env = { ...options.env, GIT_AUTHOR_DATE: date, GIT_COMMITTER_DATE: date };
  // The container that reads a stopped sandbox has no git identity.
  const parent = isRoot ? [] : ["-p", head];
  return git([...FALLBACK_IDENTITY, "commit-tree", ...parent, "-m", message, tree], { ...options, env });
}

/** A rejection reverts the commits that are listed, so this is far more than any iteration makes. */
const COMMITS_LISTED = 5_000;

/** Oldest first. */
export async function commitsBetween(from: string, to: string, options?: ToolOptions): Promise<Commit[]> {
  const lines = await gitList(
    ["log", "-z", "--reverse", `-${COMMITS_LISTED}`, "--format=%H %s", `${from}..${to}`],
    options,
  );
  return lines.map((line) => ({
    hash: line.slice(0, line.indexOf(" ")),
    subject: line.slice(line.indexOf(" ") + 1, 240),
  }));
}

export function recentCommits(): Promise<string> {
  return git(RECENT_COMMITS);
}

/** By path, the blobs of a commit: all of them, or those at and below some paths. */
export async function blobsOf(
  commit: string,
  paths: string[] = [],
  options?: ToolOptions,
): Promise<Map<string, string>> {
  const records = await gitList(["ls-tree", "-r", "-z", commit, "--", ...paths], options);
  return new Map(
    records.map((record) => {
      const [, blob = "", path = ""] = /^\d+ \w+ (\w+)\t(.*)$/s.exec(record) ?? [];
      return [path, blob];
    }),
  );
}
