import { holderOf } from "../../backlog/trackers/claims/format.js";
import { siteOf, TRACKERS } from "../../backlog/trackers/registry.js";
import { messageOf } from "../../base/errors.js";
import { wholeLines } from "../../base/lines.js";
import { loadConfig } from "../../config/load.js";
import { parseEvent, trackerOfRun } from "../../run/events.js";
import { applyEvent } from "../../run/reduce.js";
import { emptyState, type RunState } from "../../run/state.js";
import type { TrackerRef } from "../../wire/spec.js";
import { withApprovedTracker } from "../tracker-access.js";
import type { Sandbox } from "./sandbox.js";
import { claimScope } from "./start.js";
import { readSummary } from "./status.js";

const DEADLINE_MS = 15_000;

/** The runs that had one tracker's repository as their backlog, oldest first. */
type TrackerRuns = { tracker: TrackerRef; runs: RunState[] };

/** Deletes the claims that a sandbox's runs have left on trackers. Its runner may be gone, so this machine does it. */
export async function releaseLabels(sandbox: Sandbox): Promise<void> {
  const found = await runsOnTrackers(sandbox).catch((error: unknown) => {
    sandbox.warn(`cannot tell whether it has claims on a tracker: ${messageOf(error)}`);
  });
  for (const each of found ?? []) await releaseClaims(sandbox, each);
}

async function releaseClaims(sandbox: Sandbox, { tracker, runs }: TrackerRuns): Promise<void> {
  const { env } = sandbox;
  const { title, claimsRemedy } = TRACKERS[tracker.from];
  const claimant = { name: sandbox.identity.name, place: claimScope(sandbox) };
  const doneIn = ({ tasks }: RunState) => [...tasks.values()].filter(({ status }) => status === "done");
  const last = runs.at(-1);
  const isUnsettled = !last?.ending || doneIn(last).some(({ unreported }) => unreported);
  if (!isUnsettled && runs.flatMap(doneIn).length === 0) return;
  // A done issue keeps its claim only under `close: human`. The config may have changed since, so it decides only
  // whether a failure is worth a warning.
  let isExpected = true;
  try {
    const config = await loadConfig(sandbox.repository, env);
    isExpected = isUnsettled || config[tracker.from]?.close === "human";
    if (config.network?.uplink) throw new Error(`only the sandbox had a way to ${title}, through network.uplink`);
    const access = { repository: sandbox.repository, config, env, signal: AbortSignal.timeout(DEADLINE_MS) };
    await withApprovedTracker(access, tracker, (client) => client.releaseClaims(claimant));
  } catch (error) {
    if (!isExpected) return;
    const remedy = claimsRemedy(siteOf(tracker), holderOf(claimant.name, claimant.place));
    sandbox.warn(`its claims may still be on ${title}: ${messageOf(error)}. ${remedy}`);
  }
}

async function runsOnTrackers(sandbox: Sandbox): Promise<TrackerRuns[]> {
  const byBacklog = new Map<string, TrackerRuns>();
  const last = (await readSummary(sandbox))?.number ?? 0;
  for (let run = 1; run <= last; run++) {
    const { tracker, state } = await replayIfOnTracker(sandbox, run);
    if (tracker)
      byBacklog.set(state.backlog, { tracker, runs: [...(byBacklog.get(state.backlog)?.runs ?? []), state] });
  }
  return [...byBacklog.values()];
}

async function replayIfOnTracker(sandbox: Sandbox, run: number): Promise<{ tracker?: TrackerRef; state: RunState }> {
  const state = emptyState();
  const download = await (await sandbox.anyRunner())?.download("journal", { run });
  if (!download) return { state };
  let tracker: TrackerRef | undefined;
  try {
    for await (const line of wholeLines(download.body)) {
      const event = parseEvent(line);
      if (event.type === "run.started") tracker = trackerOfRun(event);
      if (!tracker) break;
      applyEvent(state, event);
    }
  } finally {
    download.close();
  }
  return { tracker, state };
}
