import { createReadStream, createWriteStream, existsSync, renameSync } from "node:fs";
import { finished } from "node:stream/promises";
import { together } from "../../../base/together.js";
import { AGENT_HOME, STATE } from "../../../wire/paths.js";
import type { Input } from "../operations.js";
import { killEveryGroup } from "../process/sweep.js";
import { runTool } from "../process/tool.js";
import { forgetDownloads } from "../setup/download-cache.js";
import { dependencyFolderOf, setUp } from "../setup/setup.js";
import { SetupError } from "../setup/steps.js";
import { gitList } from "../workspace/git.js";
import { moveHard, type Tip } from "../workspace/move.js";
import { readRecord, saveRecord } from "../workspace/record.js";
import { isAbsent } from "../workspace/stamps.js";
import type { Context } from "./context.js";

/** The home folder as the image made it. */
const NEW_HOME = `${STATE}/home.tar`;
/** Laravel's steps write these from an example that a commit may change, and leave alone one that is there. */
const LARAVEL_ENV_FILES = [".env", ".env.testing"];

/** False once setup has failed on top of an earlier one, and passed in a new clone. */
let isSetupRepeatable = true;

/** Makes the checker's clone what a fresh one of this commit is after setup. */
export async function checkOut(context: Context, { anew, ...tip }: Input<"checkOut">): Promise<void> {
  context.denials.reset();
  if (!existsSync(NEW_HOME)) {
    await saveHome();
    return setUpCommit(context, tip, { how: "needed", isNew: true });
  }
  const isNew = readRecord().newFor === tip.restsOn;
  if (anew ? !isNew : !isSetupRepeatable) return renew(context, tip);
  try {
    await setUpCommit(context, tip, { how: "afresh", isNew });
  } catch (error) {
    if (!(error instanceof SetupError)) throw error;
    context.log.notice("info", "setup failed on top of an earlier one, so it starts over in a new clone");
    await renew(context, tip);
    isSetupRepeatable = false;
  }
}

async function renew(context: Context, tip: Tip): Promise<void> {
  await killEveryGroup();
  saveRecord({ ...readRecord(), newFor: undefined, generated: [], madeBySetup: [] });
  await renewHome();
  await setUpCommit(context, tip, { how: "afresh", isNew: true });
}

/**
 * Of the files that are in no commit, only dependencies and what the layers' steps made are kept. The user's commands
 * run again, and what they built from an earlier commit could stand in for a source that is gone.
 */
async function setUpCommit(context: Context, tip: Tip, { how, isNew }: { how: "needed" | "afresh"; isNew: boolean }) {
  // A server that an earlier commit's setup started would go on serving that commit's code.
  if (how === "afresh") await killEveryGroup();
  const kept = new Set(readRecord().madeBySetup);
  saveRecord({ ...readRecord(), newFor: undefined });
  await moveHard(tip);
  await remove((await untracked()).filter((path) => !kept.has(path) && !isSubmodule(path)));
  let madeBySteps = new Set<string>();
  await setUp(context, how, async () => {
    madeBySteps = new Set(await untracked());
  });
  const isRewritten = (path: string) => LARAVEL_ENV_FILES.includes(path) && !isAbsent("artisan");
  const isKept = (path: string) => dependencyFolderOf(path) || (madeBySteps.has(path) && !isRewritten(path));
  const madeBySetup = (await untracked()).filter(isKept);
  saveRecord({ ...readRecord(), madeBySetup, newFor: isNew ? tip.restsOn : undefined });
}

/** The files and whole folders that are in no commit, whether or not git ignores them. */
function untracked(): Promise<string[]> {
  return gitList(["ls-files", "-z", "--others", "--directory"]);
}

function isSubmodule(path: string): boolean {
  return Object.keys(readRecord().submodules).some((submodule) => `${submodule}/`.startsWith(path));
}

async function remove(paths: string[], cwd?: string): Promise<void> {
  if (paths.length === 0) return;
  // Go's module cache, for one, is read-only.
  const script = 'rm -rf -- "$@" || { chmod -R u+rwX -- "$@"; rm -rf -- "$@"; }';
  await runTool(["xargs", "-0", "sh", "-c", script, "sh"], { input: paths.join("\0"), cwd });
}

async function saveHome(): Promise<void> {
  const output = createWriteStream(`${NEW_HOME}.new`, { flush: true });
  const packed = runTool(["tar", "--create", "."], { cwd: AGENT_HOME, output }).finally(() => output.end());
  await together(packed, finished(output));
  renameSync(`${NEW_HOME}.new`, NEW_HOME);
}

async function renewHome(): Promise<void> {
  const find = ["find", AGENT_HOME, "/tmp", "-mindepth", "1", "-maxdepth", "1", "-user", "agent", "-print0"];
  const { stdout } = await runTool(find, { cwd: "/" });
  forgetDownloads();
  await remove(stdout.toString().split("\0").filter(Boolean), "/");
  await runTool(["tar", "--extract"], { cwd: AGENT_HOME, input: createReadStream(NEW_HOME) });
}
