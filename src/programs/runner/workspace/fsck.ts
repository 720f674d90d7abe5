import { randomUUID } from "node:crypto";
import { PassThrough } from "node:stream";
import { together } from "../../../base/together.js";
import { WORKSPACE } from "../../../wire/paths.js";
import { DiskFull } from "../monitor/disk.js";
import { runTool } from "../process/tool.js";
import { commitUncommitted, git, gitList, revisionInput, runGit } from "./git.js";

// The host refuses a whole fetch for one malformed object, so none may be accepted or sent.

/** The files whose content git's checks look at. */
const CHECKED_FILES = /(?<=[\t/])\.git(modules|attributes)$/i;

/** The errors that the host's git would find in the objects that these commits or trees add to the known commits. */
export async function fsckErrors(tips: string[], known: string[]): Promise<string | undefined> {
  const input = revisionInput(tips, known);
  return withScratchFolder(async (folder) => {
    // Git reads the few blobs that it checks from the repository, so large files need not be packed.
    const pack = new PassThrough();
    const packing = git(["pack-objects", "--quiet", "--revs", "--stdout", "--window=0", "--filter=blob:none"], {
      input,
      output: pack,
    });
    const checking = runGit(["index-pack", "--strict", "--stdin", `${folder}/objects.pack`], {
      input: pack,
      accept: [0, 128],
    });
    const [, { code, stderr }] = await together(
      packing.finally(() => pack.end()),
      // A check that fails early stops reading.
      checking.finally(() => pack.resume()),
    );
    return code === 0 ? undefined : stderr;
  });
}

/** These refs, with each commit that the host would refuse replaced by one that has its files. */
export async function replaceUnfetchable<Refs extends Record<string, string | undefined>>(
  refs: Refs,
  good: string,
  have: string[],
): Promise<Refs> {
  const due = Object.entries(refs).flatMap(([name, tip]) =>
    tip && tip !== good && !have.includes(tip) ? { name, tip } : [],
  );
  const tips = due.map(({ tip }) => tip);
  if (tips.length === 0) return refs;
  const errors = await fsckErrors(tips, [good]).catch((error: unknown) => {
    // The check writes a file, and a full disk must not keep work from being fetched. The host checks for itself.
    if (error instanceof DiskFull) return undefined;
    throw error;
  });
  if (errors === undefined) return refs;
  const replaced: Record<string, string> = {};
  for (const { name, tip } of due) {
    if ((await fsckErrors([tip], [good])) !== undefined) replaced[name] = await salvage(tip, good);
  }
  return { ...refs, ...replaced };
}

/** Writes the commit's files into new trees, which leaves out forbidden names, and commits them on checked history. */
async function salvage(tip: string, good: string): Promise<string> {
  const parent = (await git(["merge-base", good, tip], { accept: [0, 1] })) || good;
  const entries = await gitList(["ls-tree", "-r", "-z", tip], { accept: [0, 1, 128] });
  const commitOf = (listed: string[]) =>
    withScratchFolder(async (folder) => {
      const env = { GIT_INDEX_FILE: `${folder}/index` };
      const input = listed.map((entry) => `${entry}\0`).join("");
      await git(["update-index", "-z", "--index-info"], { env, input, accept: [0, 128] });
      const message = `Keep the files of ${tip.slice(0, 12)}, which git refuses to fetch`;
      return commitUncommitted(await git(["write-tree"], { env }), parent, { message });
    });
  const whole = await commitOf(entries);
  if ((await fsckErrors([whole], [good])) === undefined) return whole;
  const renamed = await commitOf(entries.map((entry) => entry.replace(CHECKED_FILES, "$&.refused")));
  return (await fsckErrors([renamed], [good])) === undefined ? renamed : parent;
}

async function withScratchFolder<T>(action: (folder: string) => Promise<T>): Promise<T> {
  // `clearStaleGitState` leaves the locks in a folder of this name alone.
  const folder = `${WORKSPACE}/.git/sandbox-export-${randomUUID()}`;
  await runTool(["mkdir", folder]);
  return action(folder).finally(() => runTool(["rm", "-rf", folder]));
}
