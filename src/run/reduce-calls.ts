import { type AgentResult, EXTRA_USAGE_REFUSED } from "../wire/agent.js";
import type { EventOf, RunEvent } from "./events.js";
import type { Outage, RunState, WorkerState } from "./state.js";
import { noteOutage, outageWait } from "./waits.js";

/** The part of the reducer for the calls of agents: what they cost, what they say of the model, and reviews. */
export function applyToCalls(state: RunState, worker: WorkerState, event: RunEvent, time: number): void {
  switch (event.type) {
    case "agent.started":
      state.calls = event.call;
      worker.calling = { kind: event.kind, rank: event.rank };
      if (event.role === "review") state.reviewing = state.good;
      break;
    case "agent.answering":
      if (event.model) state.models = [...new Set([...(state.models ?? []), event.model])];
      break;
    case "agent.finished":
      agentFinished(state, worker, event);
      noteAvailability(state, worker, event, time);
      break;
    case "review.finished":
      state.sinceReview = 0;
      state.remarks = event.remarks;
      // What has landed during the review is left for the next one.
      if (event.understood) state.reviewed = state.reviewing ?? state.good;
      state.reviewing = undefined;
      state.stale = true;
      break;
  }
}

function agentFinished(state: RunState, worker: WorkerState, { role, result }: EventOf<"agent.finished">): void {
  if (result.cost !== undefined) state.cost = (state.cost ?? 0) + result.cost;
  state.tokens.input += result.tokens?.input ?? 0;
  state.tokens.output += result.tokens?.output ?? 0;
  if (result.windows?.length) state.windows = result.windows;
  if (result.refusedModel) state.refusedModels = [...(state.refusedModels ?? []), result.refusedModel];
  const { end, session } = result;
  if (end.how === "capped" && end.shares) {
    state.affordable = Math.min(state.affordable ?? Infinity, Math.floor(end.shares / 2));
  }
  if (end.how === "unauthorized") state.fatal = { reason: "auth", why: end.why, remedy: end.remedy };
  if (end.how === "misconfigured") state.fatal = { reason: "error", why: end.why, remedy: end.remedy };
  if (role === "work" && worker.open) {
    const { task, head, tree, isOutdated } = worker.open;
    worker.open.result = result;
    worker.cut = session && { task, isOutdated, session, kind: worker.calling?.kind, from: { head, tree } };
  }
}

function noteAvailability(
  state: RunState,
  { calling }: WorkerState,
  event: EventOf<"agent.finished">,
  at: number,
): void {
  const { result, ms } = event;
  if (result.end.how === "unauthorized" || result.end.how === "misconfigured") return;
  const note = (of: keyof RunState["outages"], outage: ReturnType<typeof outageOf>) => {
    const known = state.outages[of];
    // A call that was under way before an outage had been waited out neither ends that outage nor counts as a retry.
    const isOlder = state.workers.size > 1 && known !== undefined && at - ms < outageWait(known).until;
    const lastsLonger = outage?.limited && (!known?.limited || (outage.resetsAt ?? 0) > (known.resetsAt ?? 0));
    if (isOlder && !lastsLonger) return;
    if (outage) noteOutage(state, of, outage);
    else delete state.outages[of];
  };
  const outage = outageOf(result, at);
  const isCovered = calling?.rank === "first" && outage?.limited;
  if (calling?.rank === "first") note("first", isCovered ? outage : undefined);
  note(calling?.rank === "fallback" ? "fallback" : "model", isCovered ? undefined : outage);
}

function outageOf({ end, extraUsage }: AgentResult, at: number): Omit<Outage, "count"> | undefined {
  if (end.how === "unavailable") return { at, why: end.why, limited: false };
  if (end.how === "limited") return { at, why: end.why, limited: true, resetsAt: end.resetsAt };
  return extraUsage && { at, why: EXTRA_USAGE_REFUSED, limited: true, ...extraUsage };
}
