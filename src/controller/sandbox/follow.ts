import { setTimeout as sleep } from "node:timers/promises";
import { explain, messageOf, SandboxError } from "../../base/errors.js";
import type { Emit } from "../../base/progress.js";
import { findAgent } from "../../engines/docker/agent-container.js";
import { ranOutOfMemory } from "../../engines/docker/client/containers.js";
import { partName } from "../../engines/docker/labels.js";
import { isUnderway } from "../../run/detach.js";
import type { RunEvent } from "../../run/events.js";
import { apply } from "../../run/reduce.js";
import { emptyState } from "../../run/state.js";
import { type RunSummary, summarize } from "../../run/summary.js";
import { fetchWork } from "./fetch.js";
import { liveJournal } from "./journal.js";
import type { Sandbox } from "./sandbox.js";
import { type HostBacklog, keepSendingBacklog } from "./send/backlog.js";

export type Following = {
  onEvent(event: RunEvent): unknown;
  emit: Emit;
  /** Leave once all that can fail while the user is present has passed. */
  untilReady?: boolean | undefined;
  /** Leaves the run going. */
  signal?: AbortSignal | undefined;
};

/** The engine takes a moment to notice that a container has died. */
const NOTICE_MS = 3_000;

/** Hands over a run's events from `since` on, and keeps the host's branch up with it. Throws if it is interrupted. */
export async function followRun(
  { sandbox, run, since, watched }: { sandbox: Sandbox; run: number; since: number; watched?: HostBacklog | undefined },
  { onEvent, emit, untilReady, signal }: Following,
): Promise<RunSummary> {
  const state = emptyState();
  const fetches = backgroundFetches(sandbox, emit);
  const left = new AbortController();
  const sending = watched && !untilReady && keepSendingBacklog(sandbox, watched, emit, left.signal);
  try {
    for await (const event of liveJournal(sandbox, run, signal)) {
      apply(state, event);
      if (event.seq < since) continue;
      await onEvent(event);
      if (event.type === "iteration.finished" && event.accepted) fetches.request();
      if (untilReady && isUnderway(event)) return summarize(state);
    }
    if (!state.ending) throw await interruption(sandbox);
    return summarize(state);
  } finally {
    left.abort();
    await Promise.all([fetches.settled(), sending]);
  }
}

/** One fetch at a time, and at most one waiting, so that the view never lags behind the run. */
function backgroundFetches(sandbox: Sandbox, emit: Emit) {
  let last = Promise.resolve();
  let isQueued = false;
  const fetch = async () => {
    isQueued = false;
    await fetchWork(sandbox, "commits").catch((error: unknown) => {
      emit({ type: "warning", text: `could not fetch yet; the work is safe in the sandbox: ${messageOf(error)}` });
    });
  };
  const request = () => {
    if (!isQueued) last = last.then(fetch);
    isQueued = true;
  };
  return { request, settled: () => last };
}

async function interruption(sandbox: Sandbox): Promise<SandboxError> {
  const { engine, identity } = sandbox;
  const resume = `No work is lost. Resume it with: sandbox up ${identity.name}`;
  try {
    for (const deadline = Date.now() + NOTICE_MS; (await findAgent(sandbox))?.running; await sleep(100)) {
      if (Date.now() < deadline) continue;
      return new SandboxError("the run was interrupted, or the connection to it was lost", { remedy: resume });
    }
    if (await ranOutOfMemory(engine, partName(identity, "agent"))) {
      return new SandboxError("the run was interrupted: its container ran out of memory", {
        remedy: `Raise resources.memory in sandbox.yaml, or give Docker more.\n${resume}`,
      });
    }
    return new SandboxError("the run was interrupted: its container has stopped", { remedy: resume });
  } catch (cause) {
    const detail = explain(cause);
    if (!engine.isLocal) {
      const remedy = `The run does not need this machine. Join it again with: sandbox up ${identity.name}`;
      return new SandboxError(`lost the connection to ${engine.address}`, { cause, detail, remedy });
    }
    return new SandboxError("the run was interrupted: Docker no longer answers", { cause, detail, remedy: resume });
  }
}
