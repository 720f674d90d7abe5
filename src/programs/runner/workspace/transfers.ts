import type { Readable } from "node:stream";
import type { Inventory } from "../../../wire/replies.js";
import type { Params } from "../../../wire/requests.js";
import { lastRun } from "../begin-run.js";
import { placedExtensions } from "../extensions.js";
import { publishedCommit } from "../mounted.js";
import { advance } from "./advance.js";
import { resolve } from "./git.js";
import { storedObjects } from "./lfs.js";
import { adopt, uncommittedInTree } from "./mounted-tree.js";
import { findRecord, lastGood, readRecord } from "./record.js";
import { repairRepository } from "./repair.js";

/** What the sandbox has from the host, so that only the rest is sent. */
export async function inventory(): Promise<Inventory> {
  const record = findRecord();
  const extensions = placedExtensions()?.hash;
  if (!record) return { extensions, lfs: [] };
  const { base, follows, submodules } = record;
  // A repository that the agent has ruined is restored when the next run starts.
  const [head, lfs] = await Promise.all([resolve("HEAD", [0, 1, 128]), storedObjects()]);
  return { extensions, lfs, published: publishedCommit(), workspace: { base, head, follows, submodules } };
}

export async function listUncommitted(request: Params<"uncommitted">) {
  const last = await lastRun();
  await repairRepository(lastGood(last && { number: last.run, good: last.state.good }));
  const resumes = last !== undefined && !last.state.ending;
  // The agent may have been interrupted with .gitignore changed.
  const ignored = [...new Set([...request.ignored, ...(resumes ? readRecord().held : [])])];
  return { uncommitted: await uncommittedInTree({ ...request, ignored }), resumes };
}

/** Moves a mounted sandbox to the commit that the user's branch is on now. */
export async function adoptBranch(request: Params<"adopt">, pack: Readable): Promise<void> {
  const last = await lastRun();
  const why = "your branch moved while the run was interrupted";
  if (last && !last.state.ending) last.append({ type: "run.finished", stopReason: "stopped", why });
  await adopt(request, pack, last?.run ?? 0);
}

/** Fast-forwards the clone. Returns the reason if it cannot. */
export async function advanceBranch(request: Params<"advance">, pack: Readable): Promise<string | undefined> {
  const last = await lastRun();
  if (last && !last.state.ending) return "its interrupted run has to end first";
  return advance(request, pack, last?.run ?? 0);
}
