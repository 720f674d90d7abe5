import { UsageError } from "../../base/errors.js";
import type { Progress } from "../../base/progress.js";
import type { Config } from "../../config/load.js";
import type { LoadedJob } from "./job.js";
import type { UpRequest } from "./request.js";

/** How many workers take tasks, and whether the checks have a container of their own. */
export type Workers = { parallel: number; hasChecker: boolean; notices: Progress[] };

export function loadWorkers({ flags, mode }: UpRequest, { parallel = 1 }: Config, job: LoadedJob): Workers {
  if (job.kind === "audit" || job.kind === "draft") return { parallel: 1, hasChecker: false, notices: [] };
  const alone = flags.mount ? "a sandbox with --mount" : mode === "export" ? "a Compose project" : undefined;
  if (alone && parallel > 1) {
    throw new UsageError(`${alone} has one worker, and ${parallel} are asked for`, {
      remedy: flags.mount ? "Give --parallel 1, or use a sandbox with a clone." : "Take `parallel` out of the config.",
    });
  }
  if (alone) return { parallel, hasChecker: false, notices: job.kind === "loop" ? [noCleanChecks(alone)] : [] };
  if (parallel > 1 && job.backlog?.content?.openEnded) {
    const text = `a goal or a prompt is a single task, so one worker takes it, and not ${parallel}`;
    return { parallel: 1, hasChecker: true, notices: [{ type: "warning", text }] };
  }
  return { parallel, hasChecker: true, notices: [] };
}

export function noCleanChecks(what: string): Progress {
  const text = `${what} cannot have clean checks: they run where the agent works, so they may fail in a fresh clone`;
  return { type: "warning", text };
}
