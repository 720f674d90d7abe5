import { existsSync, linkSync, readFileSync, renameSync, rmSync } from "node:fs";
import { PassThrough, type Readable } from "node:stream";
import { together } from "../../../base/together.js";
import { STATE } from "../../../wire/paths.js";
import type { Params } from "../../../wire/requests.js";
import { runTool, type ToolOptions } from "../process/tool.js";
import { replaceFile } from "../store.js";
import { backedUpHistory } from "../workspace/backup.js";
import { git, gitList, runGit, writePack } from "../workspace/git.js";

// The branch lives in a bare repository of the coordinator, which only root can reach. It is never pruned. Its refs
// only mark what it has in full: the journal says where the branch is.

const FOLDER = `${STATE}/branch.git`;

function optionsFor(folder: string): ToolOptions & { cwd: string } {
  return { asRoot: true, cwd: folder, env: { GIT_DIR: folder, GIT_WORK_TREE: undefined, HOME: folder } };
}

/** The options with which a git command runs in it. */
export const IN_BRANCH = optionsFor(FOLDER);

export function branchGit(args: string[], { env, ...options }: ToolOptions = {}): Promise<string> {
  return git(args, { ...IN_BRANCH, ...options, env: { ...IN_BRANCH.env, ...env } });
}

let made: Promise<void> | undefined;

/** Makes the repository if it is missing, from the backup of worker 1. That holds the branch of an earlier release too. */
export async function openRepository(): Promise<void> {
  made ??= (existsSync(FOLDER) ? Promise.resolve() : create()).catch((error: unknown) => {
    made = undefined;
    throw error;
  });
  await made;
  addShallow(backedUpHistory().shallow);
}

async function create(): Promise<void> {
  const draft = `${FOLDER}.new`;
  const { packs, shallow, tip } = backedUpHistory();
  rmSync(draft, { recursive: true, force: true });
  const format = `--object-format=${tip.length === 64 ? "sha256" : "sha1"}`;
  await runTool(["git", "init", "--quiet", "--bare", "--template=", format, draft], {
    asRoot: true,
    cwd: STATE,
    env: { HOME: STATE },
  });
  if (shallow.length > 0) replaceFile(`${draft}/shallow`, `${shallow.join("\n")}\n`);
  for (const [number, pack] of packs.entries()) {
    linkSync(pack, `${draft}/objects/pack/pack-${number}.pack`);
    await git(["index-pack", `objects/pack/pack-${number}.pack`], optionsFor(draft));
  }
  await git(["update-ref", "refs/heads/landed", tip], optionsFor(draft));
  renameSync(draft, FOLDER);
}

/** Takes in the user's commits. */
export async function receiveCommits(
  { head, shallow }: Params<"commits">,
  pack: Readable,
): Promise<string | undefined> {
  await openRepository();
  await branchGit(["index-pack", "--stdin", "--fix-thin"], { input: pack });
  addShallow(shallow);
  return (await hasHistory(head)) ? undefined : "the new commits need history that its shallow clone lacks";
}

/** Whether the repository exists, and has this commit with all that it rests on. */
export async function hasHistory(commit: string): Promise<boolean> {
  if (!existsSync(FOLDER)) return false;
  const walk = ["rev-list", "--objects", "--quiet", commit, "--not", "--all"];
  return (await runGit(walk, { ...IN_BRANCH, accept: [0, 128] })).code === 0;
}

/** Call it before the journal names a commit as the branch's tip. It fails unless the repository has all of it. */
export async function keepTip(commit: string): Promise<void> {
  await branchGit(["rev-list", "--objects", "--quiet", commit, "--not", "--all"]);
  await branchGit(["update-ref", "refs/heads/landed", commit]);
}

export function keptTip(): Promise<string> {
  return branchGit(["rev-parse", "refs/heads/landed"]);
}

/** Has `take` read a pack of these objects, without the history of those in `have`. */
export async function sendHistory(want: string[], have: string[], take: (pack: Readable) => Promise<unknown>) {
  const pack = new PassThrough();
  // A reader that fails stops reading, and git would wait for ever to write the rest.
  const taken = take(pack).finally(() => pack.unpipe().resume());
  await together(
    writePack(want, have, pack, IN_BRANCH).finally(() => pack.end()),
    taken,
  );
}

export function filesBetween(from: string, to: string): Promise<string[]> {
  return gitList(
    ["diff-tree", "-r", "-z", "--name-only", "--no-renames", "--ignore-submodules=none", from, to],
    IN_BRANCH,
  );
}

/** The commits whose parents the user's shallow clone lacks. */
export function readShallow(): string[] {
  return existsSync(`${FOLDER}/shallow`) ? readFileSync(`${FOLDER}/shallow`, "utf8").split("\n").filter(Boolean) : [];
}

function addShallow(ends: string[]): void {
  const known = readShallow();
  const all = [...new Set([...known, ...ends])];
  if (all.length > known.length) replaceFile(`${FOLDER}/shallow`, `${all.join("\n")}\n`);
}
