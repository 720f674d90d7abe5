import { findBacklog } from "../../config/backlog-files.js";
import { withFlags } from "../../config/flags.js";
import { loadConfig } from "../../config/load.js";
import { linesToApprove } from "../../config/trust.js";
import { checkWatchable } from "../plan/work.js";
import { requireApproval } from "../store/approvals.js";
import { isFileBacklog, requestedByBacklog } from "./files.js";
import type { UpRequest } from "./request.js";
import { type FileSource, readFileSource } from "./sent-files.js";

export type WatchedBacklog = { source: FileSource; isEmpty: boolean };

/**
 * Loads only the backlog, for a run that watches it. It needs the same approval as at the start. Returns undefined where
 * the runner reads the backlog itself: from a tracker, or in a mounted tree.
 */
export async function reloadBacklog({
  repository,
  flags,
  env,
  approve,
}: UpRequest): Promise<WatchedBacklog | undefined> {
  const config = withFlags(await loadConfig(repository, env), flags);
  if (flags.mount || !isFileBacklog(config)) return undefined;
  const found = await findBacklog(repository, config.tasks, true);
  const lines = await linesToApprove(repository, config, requestedByBacklog(found, config), env, []);
  await requireApproval(repository, lines, approve);
  checkWatchable(found.parsed.kind === "goal");
  return { source: await readFileSource(repository, found, env), isEmpty: found.parsed.tasks.length === 0 };
}
