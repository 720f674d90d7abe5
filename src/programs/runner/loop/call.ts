import { agentNamed } from "../../../agents/registry.js";
import { clip } from "../../../base/format.js";
import type { Budget } from "../../../run/budget.js";
import type { ChosenAgent } from "../../../run/choose-agent.js";
import type { Role } from "../../../run/events.js";
import { noteForRunningAgent, withNotes } from "../../../run/notes.js";
import { runDeadline, stopOrWaitBeforeCall } from "../../../run/stops.js";
import { mostAtOnce, workerState } from "../../../run/workers.js";
import type { AgentResult, Session } from "../../../wire/agent.js";
import { transcriptFile } from "../../../wire/paths.js";
import type { Limits } from "../../../wire/spec.js";
import { clock } from "../clock.js";
import type { Worker } from "../crew/member.js";
import type { Job } from "../job.js";
import { allowance } from "../logs/activity.js";
import { transcripts } from "../logs/transcripts.js";

export type Call = ChosenAgent & {
  role: Role;
  prompt: string;
  limits: Limits;
  task?: string;
  schema?: Record<string, unknown>;
  /** How many calls share what is left of the limits on cost and tokens. By default, one for each worker does. */
  among?: number;
};

type GrantedCall = Omit<Call, "among"> & { budget: Budget };

const RESUME_PROMPT =
  "A usage limit or an outage cut you off, and it is over now. Your changes are still there, and those that were " +
  "uncommitted have been committed. Any process that you had started has ended. Go on with the same task, and " +
  "finish as you were told to.\n";

/** Has an agent answer a call in a worker. */
export function callAgent(job: Job, worker: Worker, { among, ...call }: Call): Promise<AgentResult> {
  const { state } = job.journal;
  const atOnce = among ?? mostAtOnce(state, state.policy);
  return job.budgets.spend(state, call.limits, atOnce, async (budget, hasWaited) => {
    // The agent that it waited for may have met a limit, which then holds for this one too.
    const isHeld =
      hasWaited && (state.fatal || stopOrWaitBeforeCall(state, call.limits, clock.now(), { inIteration: true }));
    if (!isHeld) return resumeOrStart(job, worker, { ...call, budget });
    return { end: { how: "interrupted", why: "the run had to pause or end before this agent's turn" }, message: "" };
  });
}

/** Interrupted work resumes its session, and any other call starts a new one. */
async function resumeOrStart(job: Job, worker: Worker, call: GrantedCall): Promise<AgentResult> {
  const cut = call.role === "work" ? workerState(job.journal.state, worker.id).cut : undefined;
  // Only the program that saved a session can go on with it, and the session knows the task only as it was.
  const kind = cut?.kind ?? call.agent.kind;
  if (cut && cut.task === call.task && kind === call.agent.kind && !cut.isOutdated) {
    const { result, isSessionLost } = await runAgent(job, worker, { ...call, prompt: RESUME_PROMPT }, cut.session);
    if (!isSessionLost) return result;
  } else if (cut) await worker.run("forgetSession", { agent: { ...call.agent, kind }, id: cut.session.id });
  return (await runAgent(job, worker, call)).result;
}

async function runAgent(
  { journal, signal, inbox }: Job,
  worker: Worker,
  { budget, rank, ...call }: GrantedCall,
  resume?: Session,
) {
  signal.throwIfAborted();
  const { state, run } = journal;
  const { role, limits, task } = call;
  const prompt = withNotes(call.prompt, state, task);
  const number = state.calls + 1;
  const room = allowance(journal);
  worker.record({
    type: "agent.started",
    call: number,
    role,
    prompt: clip(prompt, room.prompt),
    kind: call.agent.kind,
    rank,
  });
  if (resume) worker.notice("info", "the agent goes on from where it was cut off, with its context");

  const now = clock.now();
  const deliver = async (text: string) => {
    const { isDelivered } = await worker.run("tell", { call: number, text: noteForRunningAgent(text) });
    if (isDelivered) worker.record({ type: "note.delivered", call: number });
    return isDelivered;
  };
  const takesNotes = agentNamed(call.agent.kind).can.includes("takeNotes");
  const listener = { task: task ?? "", deliver: takesNotes ? deliver : undefined };
  if (role === "work") inbox.working.add(listener);
  const calling = worker.run("callAgent", {
    ...call,
    prompt,
    run,
    call: number,
    resume,
    isReadOnly: role !== "work" && role !== "audit",
    budget: budget.cost,
    shares: budget.shares,
    tokensLeft: budget.tokens,
    timeLeft: runDeadline(state, limits) - now,
    room,
    isFirst: (!state.models || call.hasTasksModel === true) && !resume,
    hasWorked: state.iterations > 0,
  });
  const answer = await calling.finally(() => inbox.working.delete(listener));
  if (worker.id !== 1) await copyTranscript(worker, run, number);
  return answer;
}

/** The coordinator keeps all of a run's logs. */
async function copyTranscript(worker: Worker, run: number, call: number): Promise<void> {
  const transcript = transcripts.open(transcriptFile(run, call));
  await worker
    .read("transcript", { run, call }, async (body) => {
      for await (const chunk of body.iterator({ destroyOnReturn: false })) transcript.add(chunk);
    })
    .finally(() => transcript.close(""));
}
