import { readStored } from "../../../base/stored.js";
import { runSummarySchema } from "../../../run/summary.js";
import { SUMMARY_FILE } from "../../../wire/paths.js";
import type { Inventory } from "../../../wire/replies.js";
import { placedExtensions } from "../extensions.js";
import { publishedCommit } from "../mounted.js";
import { resolve } from "./git.js";
import { storedObjects } from "./lfs.js";
import { findRecord, lastGood } from "./record.js";

/** What the sandbox has from the host, so that only the rest is sent. */
export async function inventory(): Promise<Inventory> {
  const record = findRecord();
  const extensions = placedExtensions()?.hash;
  if (!record) return { extensions, lfs: [] };
  const { base, follows, offered, submodules } = record;
  // A repository that the agent has ruined is restored when the next run starts.
  const [head, lfs] = await Promise.all([resolve("HEAD", [0, 1, 128]), storedObjects()]);
  const good = lastGood(readStored(SUMMARY_FILE, runSummarySchema));
  return {
    extensions,
    lfs,
    published: publishedCommit(),
    workspace: { base, good, head, follows, offered, submodules },
  };
}
