import { createReadStream, readFileSync } from "node:fs";
import { wholeLines } from "../../../base/lines.js";
import { PROXY_HOST, PROXY_PORT, runnerLogin } from "../../../egress/access-log.js";
import { parseEvent, type RunEvent } from "../../../run/events.js";
import type { Stop } from "../../../run/stops.js";
import { journalFile, PROXY_URL, STATE } from "../../../wire/paths.js";
import type { PullSpec } from "../../../wire/pull-request.js";
import { ADDED_CAS } from "../environment.js";
import type { Job } from "../job.js";
import { IN_BRANCH } from "../landing/repository.js";
import { savedFeedback } from "../workspace/feedback.js";
import { readRecord } from "../workspace/record.js";
import type { PullSandbox } from "./context.js";
import { keepingPullRequest, type Routes } from "./keep.js";
import { takeIn } from "./take-in.js";

/** Does a run's work for `up --pr`. GitHub is reached through the proxy, under the runner's own identity. */
export function withPullRequest(job: Job, pull: PullSpec, work: () => Promise<Stop>) {
  const { journal, spec, signal } = job;
  const { runnerToken } = spec;
  const sandbox: PullSandbox = {
    journal,
    inBranch: IN_BRANCH,
    recordFile: `${STATE}/pull-request.json`,
    base: () => journal.state.base ?? readRecord().base,
    events: eventsOf,
    feedback: savedFeedback,
    takeIn: (pushed) => takeIn(job, pushed),
  };
  const routes: Routes = {
    api: { proxy: { uri: PROXY_URL, token: `Bearer ${runnerToken}` }, ca: [readFileSync(ADDED_CAS, "utf8")] },
    git: { proxy: `http://${runnerLogin(runnerToken)}@${PROXY_HOST}:${PROXY_PORT}`, caFile: ADDED_CAS },
    stopped: signal,
  };
  return keepingPullRequest(pull, sandbox, routes, work);
}

async function* eventsOf(run: number): AsyncGenerator<RunEvent> {
  for await (const line of wholeLines(createReadStream(journalFile(run)))) yield parseEvent(line);
}
