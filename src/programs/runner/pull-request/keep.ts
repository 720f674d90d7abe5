import { TrackerUnavailable } from "../../../backlog/trackers/failures.js";
import { RepositoryApi } from "../../../backlog/trackers/github/api.js";
import { pullsOf } from "../../../backlog/trackers/github/pulls.js";
import { Reviews } from "../../../backlog/trackers/github/reviews.js";
import type { Route } from "../../../backlog/trackers/site.js";
import { explain, messageOf, SandboxError } from "../../../base/errors.js";
import { type Stop, stop } from "../../../run/stops.js";
import type { PullSpec } from "../../../wire/pull-request.js";
import { BASE_ENV } from "../process/spawn.js";
import { store } from "../store.js";
import type { PullContext, PullSandbox } from "./context.js";
import { Keeper } from "./keeper.js";
import { preflight } from "./preflight.js";
import { Pusher } from "./push.js";
import { readPullRecord } from "./record.js";
import { type GitRoute, RemoteBranch } from "./remote.js";

/** The ways to GitHub. `stopped` aborts when the user asks to stop now. */
export type Routes = { api: Route; git: Omit<GitRoute, "signal">; stopped: AbortSignal };

/** How long the end of a run waits for GitHub, and how long it does where the user wants it to stop now. */
const LAST_UPDATE_MS = 120_000;
const HURRIED_MS = 5_000;

/** Does a run's work, and keeps its pull request current meanwhile. */
export async function keepingPullRequest(
  spec: PullSpec,
  sandbox: PullSandbox,
  routes: Routes,
  work: () => Promise<Stop>,
): Promise<Stop> {
  const patience = new AbortController();
  const timers: NodeJS.Timeout[] = [];
  const giveUp = () => patience.abort(new SandboxError("the run has ended before GitHub answered"));
  const giveUpIn = (ms: number) => timers.push(setTimeout(giveUp, ms));
  // The time that the work takes to wind down is not GitHub's.
  let isWorking = false;
  const hurry = () => isWorking || giveUpIn(HURRIED_MS);
  routes.stopped.addEventListener("abort", hurry);

  const context = openContext(spec, sandbox, routes, patience.signal);
  const pusher = new Pusher(context);
  let keeper: Keeper | undefined;
  let ending = stop("stopped", "it was asked to stop");
  try {
    await preflight(context, pusher).catch((error: unknown) => {
      if (!(error instanceof TrackerUnavailable)) throw error;
      sandbox.journal.notice("warning", `the run goes on without knowing whether it can push: ${explain(error)}`);
    });
    keeper = new Keeper(context, pusher);
    isWorking = true;
    ending = await work();
    return ending;
  } catch (error) {
    if (!routes.stopped.aborted) ending = stop("error", messageOf(error));
    throw error;
  } finally {
    isWorking = false;
    giveUpIn(routes.stopped.aborted ? HURRIED_MS : LAST_UPDATE_MS);
    await keeper?.finish(ending);
    routes.stopped.removeEventListener("abort", hurry);
    for (const timer of timers) clearTimeout(timer);
    await context.pulls.dispose();
  }
}

function openContext(spec: PullSpec, sandbox: PullSandbox, routes: Routes, signal: AbortSignal): PullContext {
  const { inBranch, recordFile } = sandbox;
  const api = new RepositoryApi(spec.site, { ...routes.api, signal });
  const record = readPullRecord(recordFile, spec);
  return {
    ...sandbox,
    spec,
    folder: { root: inBranch.cwd, gitEnv: { ...BASE_ENV, ...inBranch.env } },
    record,
    save: () => store(recordFile, record),
    remote: new RemoteBranch(spec, inBranch, { ...routes.git, signal }),
    api,
    pulls: pullsOf(api),
    reviews: new Reviews(api),
  };
}
