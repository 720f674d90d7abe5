import { type Rejecting, rejectTask } from "../branch/reject.js";
import type { Asking } from "../branch/session.js";
import { syncSandbox } from "../branch/sync.js";
import { findSandbox } from "../sandbox/find.js";
import type { Target } from "./results.js";
import type { Rejection, Sync } from "./shipping-types.js";

export { reportMarkdown } from "../../report/forms/markdown.js";
export { prune } from "../prune.js";
export { buildPage } from "../report/build.js";
export { findReport, findReports } from "../report/find.js";
export { merge } from "../ship/merge/index.js";
export { openPullRequest as pr } from "../ship/pull-request.js";

export type { Asking };

export async function sync(target: Target, asking: (name: string) => Asking): Promise<Sync> {
  await using sandbox = await findSandbox(target, target.name);
  return await syncSandbox(sandbox, asking(sandbox.name));
}

export async function reject(target: Target, options: Rejecting, asking: (name: string) => Asking): Promise<Rejection> {
  await using sandbox = await findSandbox(target, target.name);
  return await rejectTask(sandbox, options, asking(sandbox.name));
}
