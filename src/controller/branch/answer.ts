import { SandboxError } from "../../base/errors.js";
import type { EventOf, RunEvent } from "../../run/events.js";
import { applyEvent } from "../../run/reduce.js";
import { emptyState, type RunState } from "../../run/state.js";
import type { BranchAnswer, BranchRequest } from "../../wire/branch-request.js";
import { liveJournal } from "../sandbox/journal.js";
import type { BasicSandbox } from "../sandbox/sandbox.js";

/** Follows a job until it has answered the request, and hands over the events that belong to the answer. */
export async function awaitAnswer(
  sandbox: BasicSandbox,
  run: number,
  request: BranchRequest,
  onEvent: (event: RunEvent) => unknown,
  signal?: AbortSignal,
): Promise<BranchAnswer> {
  const { id } = request;
  const state = emptyState();
  // Run 0 does nothing else, and is followed to its end, so that the next job can start.
  const isOwnJob = run === 0;
  let isPlaced = isOwnJob;
  let answer: BranchAnswer | undefined;
  let ending: EventOf<"run.finished"> | undefined;
  for await (const event of liveJournal(sandbox, run, signal)) {
    applyEvent(state, event);
    if (event.type === "request.placed" && event.request.id === id) isPlaced = true;
    if (event.type === "request.answered" && event.id === id) answer = event;
    if (event.type === "run.finished") ending = event;
    if (isPlaced && request.do === "sync") answer ??= heldBack(state, id);
    if (answer && !isOwnJob) break;
    if (isPlaced && isProgress(event, isOwnJob)) await onEvent(event);
  }
  if (answer) return answer;
  throw new SandboxError(`${sandbox.name} did not get to an answer: ${ending?.why ?? "it was interrupted"}`, {
    detail: ending?.detail,
    remedy: isOwnJob && ending ? "Remove the cause, and try again." : "Try again.",
  });
}

/** A sync stays in the queue while an agent resolves an earlier one. That may take hours, so it is not waited for. */
function heldBack({ tasks }: RunState, id: string): BranchAnswer | undefined {
  const earlier = [...tasks.values()].find(({ sync, status }) => sync && sync.id !== id && status === "open");
  const why = `an agent is still to resolve an earlier sync, as the task ${earlier?.id}, and this one follows that`;
  return earlier && { outcome: "assigned", why };
}

function isProgress(event: RunEvent, isOwnJob: boolean): boolean {
  if (event.type === "check.started" || event.type === "check.finished") return isOwnJob || event.phase === "request";
  return isOwnJob && ["setup.started", "setup.finished", "notice", "proxy.denied"].includes(event.type);
}
