import { list } from "../../../base/format.js";
import { AGENT_HOME } from "../../../wire/paths.js";
import type { Log } from "../member/context.js";
import type { Input, Output } from "../operations.js";
import { runTool } from "../process/tool.js";
import { addShallowEnds } from "./backup.js";
import { backUpBranch, type Position, position, replacePosition, rescuePosition, saveRescueRef } from "./branch.js";
import { existingObjects, git, inSubmodule } from "./git.js";
import { checkOutLfsFiles } from "./lfs.js";
import { isBelow, readRecord, restsOn, saveRecord, withoutBacklog } from "./record.js";
import { isAbsent } from "./stamps.js";
import { resetSubmodule, submoduleWork } from "./submodules.js";
import { type Change, changes } from "./trees.js";

// Puts a clone on another commit of the branch, whose objects it has been sent.

export type Tip = Pick<Input<"move">, "restsOn" | "base" | "shallow">;

const ABSENT = "000000";

export async function move(
  log: Log,
  { from, to, rescue, keepsBacklog, ...tip }: Input<"move">,
): Promise<Output<"move">> {
  const at = await position(restsOn());
  // The user may have been at work in a shell since the coordinator looked.
  const name = rescue ?? (at.head === from.head && at.tree === from.tree ? undefined : "left-behind");
  if (name) await rescuePosition(at, name);
  const differences = await changes(at.tree, to.tree);
  const paths = differences.map(({ path }) => path);
  const hasChanged = (keepsBacklog ? withoutBacklog(paths) : paths).length > 0;
  if (hasChanged) await setAsideIgnored(log, differences);
  await moveFrom(at, tip, { head: to.head, tree: hasChanged ? to.tree : undefined });
  return { hasChanged };
}

/** For the checker, in which nothing is worth keeping. */
export async function moveHard(tip: Tip): Promise<void> {
  await moveFrom(await position(restsOn()), tip, { head: tip.restsOn, tree: tip.restsOn });
}

/** A checkout that was cut short leaves a mix of two commits, which must not pass for an agent's work. */
export async function finishMove(): Promise<void> {
  const { moving } = readRecord();
  if (!moving) return;
  // A repository that was restored from its backup has only what had landed.
  const isWhole = (await existingObjects([moving.head, moving.tree ?? moving.head])).length === 2;
  await arrive(await position(restsOn()), isWhole ? moving : { head: restsOn(), tree: restsOn() });
}

async function moveFrom(at: Position, tip: Tip, to: { head: string; tree: string | undefined }): Promise<void> {
  await addShallowEnds(tip.shallow);
  await backUpBranch(tip.restsOn);
  const landed = await changes(restsOn(), tip.restsOn);
  const record = readRecord();
  const added = landed.filter(({ oldMode }) => oldMode === ABSENT);
  const links = landed.filter(({ path }) => path in record.submodules);
  saveRecord({
    ...record,
    base: tip.base ?? record.base,
    restsOn: tip.restsOn,
    moving: to,
    held: record.held.filter((held) => !added.some(({ path }) => isBelow(path, held))),
    // Git leaves the folder of a submodule that is gone, and the next commit would bring it back.
    generated: [...record.generated, ...links.filter(({ mode }) => mode === ABSENT).map(({ path }) => `${path}/`)],
  });
  await arrive(at, to);
}

async function arrive(at: Position, to: { head: string; tree?: string | undefined }): Promise<void> {
  await replacePosition(at, to);
  if (to.tree) await checkOutLfsFiles();
  await moveSubmodules();
  saveRecord({ ...readRecord(), moving: undefined });
}

/** Puts each submodule on the commit that the branch now names for it. Work that it had is kept under a rescue ref. */
async function moveSubmodules(): Promise<void> {
  for (const [path, sent] of Object.entries(readRecord().submodules)) {
    const named = await git(["rev-parse", "--quiet", "--verify", `${restsOn()}:${path}`], { accept: [0, 1] });
    if (!named || named === sent || isAbsent(`${path}/.git`)) continue;
    if ((await existingObjects([named], inSubmodule(path))).length === 0) continue;
    const own = (await submoduleWork()).find((work) => work.path === path && work.tip !== named);
    if (own) await saveRescueRef(`left-behind-submodule-${path}`, own.tip);
    await resetSubmodule(path, restsOn());
    saveRecord({ ...readRecord(), submodules: { ...readRecord().submodules, [path]: named } });
  }
}

/** Git overwrites an ignored file without a word, so each that is in the way moves to the home folder first. */
async function setAsideIgnored(log: Log, differences: Change[]): Promise<void> {
  // A file that the host sent untracked, and has committed since, may be overwritten.
  const sent = readRecord().held.filter((path) => path !== ".env");
  const added = differences.flatMap(({ path, oldMode }) => (oldMode === ABSENT && !sent.includes(path) ? path : []));
  const input = withoutBacklog(added)
    .map((path) => `./${path}\0`)
    .join("");
  if (!input) return;
  const find = ["find", "-files0-from", "-", "-maxdepth", "0", "!", "-type", "d", "-print0"];
  const { stdout } = await runTool(find, { input, accept: [0, 1] });
  if (stdout.length === 0) return;
  const aside = `${AGENT_HOME}/overwritten-${Date.now()}`;
  await runTool(["mkdir", aside]);
  await runTool(["xargs", "-0", "cp", "--archive", "--parents", "--target-directory", aside], { input: stdout });
  const paths = stdout
    .toString()
    .split("\0")
    .flatMap((path) => path.slice(2) || []);
  log.notice("warning", `new commits replace these ignored files, which are kept in ${aside}: ${list(paths, 5)}`);
}
