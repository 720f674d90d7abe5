import { explain } from "../../../base/errors.js";
import type { Handlers } from "../server/http2.js";
import type { RunHandlers } from "../server/run-handlers.js";
import type { Supervisor } from "../supervisor.js";
import { linkToProxy } from "./proxy-link.js";
import { cancelRelease, exitWhenReleased } from "./release.js";
import { changeKeptRun, keepEnvironment, restoreEnvironment, resumeRun, withPatience } from "./resume.js";

/** Takes up what the last pod was doing. It comes before the first request, which is to find the run going on. */
export async function startOnCluster(supervisor: Supervisor, isCoordinator: boolean): Promise<void> {
  linkToProxy();
  restoreEnvironment();
  if (!isCoordinator) return exitWhenReleased();
  // A run that cannot resume, as on a full disk, stays interrupted, and the runner still has to hand its work over.
  await resumeRun(supervisor).catch((error: unknown) => process.stderr.write(`cannot resume: ${explain(error)}\n`));
}

/** Has these requests also keep what the next pod will need. */
export function keepingHandlers(plain: RunHandlers): Handlers {
  return {
    prepare(params, exchange) {
      cancelRelease();
      keepEnvironment(params.environment);
      return plain.prepare(params, exchange);
    },
    start: ({ spec }, exchange) => plain.start({ spec: withPatience(spec) }, exchange),
    notify(params, exchange) {
      changeKeptRun((spec) => ({ ...spec, notify: params.notify }));
      return plain.notify(params, exchange);
    },
  };
}
