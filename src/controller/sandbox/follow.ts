import { setTimeout as sleep } from "node:timers/promises";
import { explain, messageOf, SandboxError } from "../../base/errors.js";
import type { RunEvent } from "../../run/events.js";
import { applyEvent } from "../../run/reduce.js";
import { emptyState } from "../../run/state.js";
import { type RunSummary, summarize } from "../../run/summary.js";
import type { ExportScope } from "../../wire/requests.js";
import { fetchWork } from "./fetch.js";
import { lastingJournal } from "./lasting-journal.js";
import type { BasicSandbox } from "./sandbox.js";
import { type HostBacklog, keepSendingBacklog } from "./send/backlog.js";
import { keepSyncing } from "./send/sync-during-run.js";

/** A run, and the `seq` of the first event that is news. Run 0 is setup alone. */
export type RunToFollow = {
  run: number;
  since: number;
  /** For a run that watches a backlog on this machine. */
  watched?: HostBacklog | undefined;
  /** For a run that is to keep up with the user's branch: the commit that it was last offered. */
  synced?: string | undefined;
};

export type Following = {
  onEvent(event: RunEvent): unknown;
  /** Leave once all that can fail while the user is present has passed. */
  untilReady?: boolean | undefined;
  /** Leaves the run going. */
  signal?: AbortSignal | undefined;
};

/** The engine takes a moment to notice that a container has died. */
const NOTICE_MS = 3_000;

/** Hands over a run's events from `since` on, and keeps the host's branch up with it. Throws if it is interrupted. */
export async function followRun(
  sandbox: BasicSandbox,
  { run, since, watched, synced }: RunToFollow,
  { onEvent, untilReady, signal }: Following,
): Promise<RunSummary> {
  const state = emptyState();
  const fetches = backgroundFetches(sandbox);
  let scope: ExportScope = "commits";
  const left = new AbortController();
  const sending = watched && !untilReady && keepSendingBacklog(sandbox, watched, left.signal);
  const syncing = synced && !untilReady && keepSyncing(sandbox, synced, left.signal);
  try {
    for await (const event of lastingJournal(sandbox, run, signal)) {
      applyEvent(state, event);
      if (event.seq < since) continue;
      await onEvent(event);
      // Among several workers, the first is in the middle of a task whenever another lands one.
      if (event.worker !== undefined) scope = "checked";
      if (event.type === "branch.moved" || (event.type === "iteration.finished" && event.accepted))
        fetches.request(scope);
      if (untilReady && isUnderway(event)) return summarize(state);
    }
    if (!state.ending) throw await interruption(sandbox);
    return summarize(state);
  } finally {
    left.abort();
    await Promise.all([fetches.settled(), sending, syncing]);
  }
}

/** One fetch at a time, and at most one waiting, so that the view never lags behind the run. */
function backgroundFetches(sandbox: BasicSandbox) {
  let last = Promise.resolve();
  let isQueued = false;
  const fetch = async (scope: ExportScope) => {
    isQueued = false;
    await fetchWork(sandbox, scope).catch((error: unknown) => {
      sandbox.warn(`could not fetch yet; the work is safe in the sandbox: ${messageOf(error)}`);
    });
  };
  const request = (scope: ExportScope) => {
    if (!isQueued) last = last.then(() => fetch(scope));
    isQueued = true;
  };
  return { request, settled: () => last };
}

async function interruption(sandbox: BasicSandbox): Promise<SandboxError> {
  const { engine, identity } = sandbox;
  const resume = `No work is lost. Resume it with: sandbox up ${identity.name}`;
  try {
    const deadline = Date.now() + NOTICE_MS;
    while ((await engine.runnerState(identity)) === "running") {
      if (Date.now() >= deadline) {
        return new SandboxError("the run was interrupted, or the connection to it was lost", { remedy: resume });
      }
      await sleep(100);
    }
    if ((await engine.runnerState(identity)) === "out-of-memory") {
      return new SandboxError("the run was interrupted: its container ran out of memory", {
        remedy: `Raise resources.memory in sandbox.yaml, or give ${engine.name} more.\n${resume}`,
      });
    }
    return new SandboxError("the run was interrupted: its container has stopped", { remedy: resume });
  } catch (cause) {
    const detail = explain(cause);
    if (!engine.isLocal) {
      const remedy = `The run does not need this machine. Join it again with: sandbox up ${identity.name}`;
      return new SandboxError(`lost the connection to ${engine.address}`, { cause, detail, remedy });
    }
    const message = `the run was interrupted: ${engine.name} no longer answers`;
    return new SandboxError(message, { cause, detail, remedy: resume });
  }
}

/**
 * Whether `--detach` may return at this event: the model has answered, so the account works, or the run has begun a
 * wait that may take hours. A backoff does not count, because it means that the model has not been reached.
 */
function isUnderway(event: RunEvent): boolean {
  return event.type === "agent.answering" || (event.type === "wait.started" && event.reason !== "backoff");
}
