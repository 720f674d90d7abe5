import { type SandboxError, UsageError } from "../../base/errors.js";
import { count } from "../../base/format.js";
import { together } from "../../base/together.js";
import type { ProxyLogEntry } from "../../egress/access-log.js";
import type { RunEvent } from "../../run/events.js";
import { applyEvent } from "../../run/reduce.js";
import { emptyState } from "../../run/state.js";
import { isActive, type RunSummary, runFailure, summarize } from "../../run/summary.js";
import { workerFilter } from "../../run/worker-filter.js";
import { saveRuns } from "../report/save-runs.js";
import { fetchWork } from "../sandbox/fetch.js";
import { findSandbox } from "../sandbox/find.js";
import { followRun } from "../sandbox/follow.js";
import { readJournal, readTranscript } from "../sandbox/journal.js";
import { readProxyEntries } from "../sandbox/proxy.js";
import type { Sandbox } from "../sandbox/sandbox.js";
import { readStatus } from "../sandbox/status.js";
import type { Target } from "./results.js";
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

export type LogOptions = {
  /** By default the last run. */
  run?: number | undefined;
  /** Leaves out what concerns only the other workers. */
  worker?: number | undefined;
  /** Before the first run, reads the last setup instead of throwing. */
  orSetup?: boolean;
  /** Goes on until the run ends. */
  follow?: boolean | undefined;
  /** Fetches the work afterwards. */
  fetch?: boolean | undefined;
  signal?: AbortSignal;
};

/** `isLive` says that the run was going on, and `isCollected` that the watcher has been told of its end. */
export type Logs = { name: string; run: number; summary: RunSummary; isLive: boolean; isCollected: boolean };

/** Follows a run from its first event, or replays its journal. */
export async function logs(target: Target, options: LogOptions, watch: (name: string) => Watcher): Promise<Logs> {
  await using sandbox = await findSandbox(target, target.name);
  // A run whose pod is being replaced only looks interrupted.
  if (options.follow) await sandbox.engine.awaitRestart?.(sandbox.identity, options.signal);
  const { name, state, run: last } = await readStatus(sandbox);
  const noSuchRun = () =>
    new UsageError(`${name} has no run ${options.run ?? "yet"}`, {
      remedy: last ? `Its last run is ${last.number}.` : `Start one: sandbox up ${name}`,
    });
  if (!last && !options.orSetup) throw noSuchRun();
  const run = options.run ?? last?.number ?? 0;
  const isLast = run === last?.number;
  const isLive = isLast && isActive(state);

  const { worker } = options;
  const requireWorker = ({ workerCount = 1 }: RunSummary) => {
    if (worker === undefined || worker <= workerCount) return;
    throw new UsageError(`run ${run} of ${name} has no worker ${worker}`, {
      remedy: `It has ${count(workerCount, "worker")}.`,
    });
  };
  if (isLast) requireWorker(last);

  const watcher = watch(name);
  const isWanted = worker === undefined ? () => true : workerFilter(worker);
  const onEvent = (event: RunEvent) => isWanted(event) && watcher.onEvent(event);
  const reading =
    isLive && options.follow
      ? followRun(sandbox, { run, since: 1 }, { onEvent, signal: options.signal })
      : replay(sandbox, run, { onEvent });
  const summary = await reading.finally(watcher.onClose);
  if (!summary) throw noSuchRun();
  if (run > 0) requireWorker(summary);

  const isCollected = options.fetch === true && isLast && summary.stopReason !== null;
  if (isCollected) await collectRun(sandbox, summary, watcher);
  else if (options.fetch && run > 0) await fetchWork(sandbox);
  return { name, run, summary, isLive, isCollected };
}

async function replay(sandbox: Sandbox, run: number, { onEvent }: Watcher): Promise<RunSummary | undefined> {
  const state = emptyState();
  const found = await readJournal(sandbox, run, (event) => {
    applyEvent(state, event);
    return onEvent(event);
  });
  return found ? summarize(state) : undefined;
}

/** Hands over the lines that the agent printed in one call. */
export async function transcript(
  target: Target,
  { run: chosen, call }: { run: number | undefined; call: number },
  onLine: (line: string) => unknown,
): Promise<void> {
  await using sandbox = await findSandbox(target, target.name);
  const run = chosen ?? (await readStatus(sandbox)).run?.number ?? 0;
  if (await readTranscript(sandbox, run, call, onLine)) return;
  throw new UsageError(`run ${run} has no call ${call}`, {
    remedy: `List its calls: sandbox logs ${sandbox.name} --run ${run} --prompts`,
  });
}

export async function* proxyLog(target: Target): AsyncGenerator<ProxyLogEntry> {
  await using sandbox = await findSandbox(target, target.name);
  // An address on the sandbox's own network tells a user nothing.
  for await (const { client: _, ...entry } of readProxyEntries(sandbox)) yield entry;
}
