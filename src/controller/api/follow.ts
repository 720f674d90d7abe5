import type { SandboxError } from "../../base/errors.js";
import { together } from "../../base/together.js";
import type { RunEvent } from "../../run/events.js";
import { type RunSummary, runFailure } from "../../run/summary.js";
import { saveRuns } from "../report/save-runs.js";
import { fetchWork } from "../sandbox/fetch.js";
import type { Sandbox } from "../sandbox/sandbox.js";
import type { Work } from "./types.js";

/** A run that has ended. `work` is still being fetched, so that the summary can be shown even if that fails. */
export type EndedRun = {
  name: string;
  summary: RunSummary;
  failure: SandboxError | undefined;
  work: Promise<Work | undefined>;
};

/** How a front end shows a run. Each call waits for a promise that the one before has returned. */
export type Watcher = {
  onEvent(event: RunEvent): unknown;
  /** It is called after the last event, however the reading has ended. */
  onClose?(): unknown;
  onEnd?(run: EndedRun): unknown;
};

/** Fetches the work of a run that has ended, and saves its journal on the host for the report. */
export async function collectRun(sandbox: Sandbox, summary: RunSummary, { onEnd }: Watcher): Promise<void> {
  const { name } = sandbox;
  const work = fetchWork(sandbox);
  await together(work, Promise.resolve(onEnd?.({ name, summary, failure: runFailure(name, summary), work })));
  await saveRuns(sandbox);
}
