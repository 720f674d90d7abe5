import { SandboxError } from "../../base/errors.js";
import { list } from "../../base/format.js";
import type { CheckPhase, EventOf, RunEvent } from "../../run/events.js";
import { SYNC_TASK } from "../../run/own-tasks.js";
import { isSyncing } from "../../run/ready.js";
import { applyEvent } from "../../run/reduce.js";
import { emptyState, type RunState } from "../../run/state.js";
import { isInQueue, openIterations } from "../../run/workers.js";
import type { BranchAnswer, BranchRequest } from "../../wire/branch-request.js";
import { liveJournal } from "../sandbox/journal.js";
import type { BasicSandbox } from "../sandbox/sandbox.js";

export type Following = {
  /** Gets the events that belong to the answer. */
  onEvent?(event: RunEvent): unknown;
  /** Gets the reason why a run does not take the request up yet, each time that it changes. */
  onWait?(why: string): void;
  /** The request's turn has come. */
  onStart?(): void;
  signal: AbortSignal;
};

/** Follows a job until it has answered the request. */
export async function awaitAnswer(
  sandbox: BasicSandbox,
  run: number,
  request: BranchRequest,
  { onEvent, onWait, onStart, signal }: Following,
): Promise<BranchAnswer> {
  const { id } = request;
  const state = emptyState();
  // Run 0 does nothing else, and is followed to its end, so that the next job can start.
  const isOwnJob = run === 0;
  let isStarted = isOwnJob;
  let phase: CheckPhase | undefined;
  let shown: string | undefined;
  let answer: BranchAnswer | undefined;
  let ending: EventOf<"run.finished"> | undefined;
  for await (const event of liveJournal(sandbox, run, signal)) {
    applyEvent(state, event);
    if (event.type === "check.started") phase = event.phase;
    if (event.type === "request.answered" && event.id === id) answer = event;
    if (event.type === "run.finished") ending = event;
    if (event.type === "request.started" && event.id === id) {
      isStarted = true;
      onStart?.();
    }
    const isQueued = !isStarted && state.requests.some((one) => one.id === id);
    if (isQueued && request.do === "sync") answer ??= heldBack(state, id);
    if (answer && !isOwnJob) break;
    const why = isQueued ? whyQueued(sandbox.name, state, id, phase) : undefined;
    if (why && why !== shown) onWait?.(why);
    shown = why ?? shown;
    if (isStarted && isProgress(event, isOwnJob)) await onEvent?.(event);
  }
  if (answer) return answer;
  throw new SandboxError(`${sandbox.name} did not get to an answer: ${ending?.why ?? "it was interrupted"}`, {
    detail: ending?.detail,
    remedy: isOwnJob && ending ? "Remove the cause, and try again." : "Try again.",
  });
}

/** `phase` is that of the run's latest check. */
function whyQueued(name: string, state: RunState, id: string, phase: CheckPhase | undefined): string | undefined {
  const landing = openIterations(state).flatMap((open) => (isInQueue(open) ? open.task : []));
  if (state.lost.has("checker")) return `its checker has stopped. Start it again: sandbox up ${name}`;
  if (!state.ready) return "its setup and its first checks are not over yet";
  if (state.requests[0]?.id !== id) return "an earlier request goes first";
  if (landing.length > 0) return `it is checking ${list(landing)}`;
  if (phase === "final" && !state.finalFailures) return "it is running its final checks";
  return undefined;
}

/** A sync stays in the queue while an agent resolves an earlier one. That may take hours, so it is not waited for. */
function heldBack(state: RunState, id: string): BranchAnswer | undefined {
  if (!isSyncing(state) || state.tasks.get(SYNC_TASK)?.sync?.id === id) return undefined;
  const why = `an agent is still to resolve an earlier sync, as the task ${SYNC_TASK}, and this one follows that`;
  return { outcome: "assigned", why };
}

function isProgress(event: RunEvent, isOwnJob: boolean): boolean {
  if (event.type === "check.started" || event.type === "check.finished") return isOwnJob || event.phase === "request";
  return isOwnJob && ["setup.started", "setup.finished", "notice", "proxy.denied"].includes(event.type);
}
