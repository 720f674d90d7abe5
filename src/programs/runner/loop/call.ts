import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { agentNamed } from "../../../agents/registry.js";
import { clip, duration } from "../../../base/format.js";
import { lineSplitter } from "../../../base/lines.js";
import { runDeadline } from "../../../run/decide.js";
import type { Role } from "../../../run/events.js";
import { type AgentEnd, type AgentResult, EXTRA_USAGE_REFUSED, type Session } from "../../../wire/agent.js";
import type { AgentSpec } from "../../../wire/agent-spec.js";
import type { Limits } from "../../../wire/spec.js";
import { clock } from "../clock.js";
import type { Job } from "../job.js";
import { allowance } from "../logs/activity.js";
import { DISK_FULL, ranOutOfDisk } from "../monitor/disk.js";
import { proxyFault } from "../monitor/proxy.js";
import { watchLimits } from "../monitor/resource-limits.js";
import { headAndTail } from "../process/command.js";
import { type Child, describeExit, launch } from "../process/spawn.js";
import { recorder } from "./recorder.js";
import { forgetSession, RESUME_PROMPT, settleSession } from "./session.js";
import { statusWatch } from "./status-watch.js";

export type Call = {
  agent: AgentSpec;
  role: Role;
  prompt: string;
  limits: Limits;
  task?: string;
  schema?: Record<string, unknown>;
  /** How many calls share what is left of the cost limit. */
  among?: number;
};

const MAX_LINE_BYTES = 8 * 2 ** 20;
/** For an agent that has answered but does not exit, and for one that was asked to. */
const GRACE_MS = 3_000;
/** A command names no model. One that is still running after this time has at least started. */
const COMMAND_START_MS = 1_000;
const SESSION_LOST: AgentEnd = {
  how: "interrupted",
  why: "its session cannot be resumed, so a fresh agent takes over",
};

/** Has an agent answer a call. Interrupted work resumes its session, and any other call starts a new one. */
export async function callAgent(job: Job, call: Call): Promise<AgentResult> {
  const cut = call.role === "work" ? job.journal.state.cut : undefined;
  if (cut && cut.task === call.task) {
    const result = await runAgent(job, call, cut.session);
    if (result.end !== SESSION_LOST) return result;
  } else if (cut) await forgetSession(job, call.agent, cut.session.id);
  return runAgent(job, call);
}

/** Runs one agent process to its end, within the limits. Nothing that it started outlives it. */
async function runAgent(job: Job, call: Call, resumed?: Session): Promise<AgentResult> {
  const { journal, signal } = job;
  const { agent, role, limits, schema, among = 1 } = call;
  const prompt = resumed ? RESUME_PROMPT : call.prompt;
  const { provider, can, loadAdapter } = agentNamed(agent.kind);
  const { adapter } = await loadAdapter();
  signal.throwIfAborted();
  const number = journal.state.calls + 1;
  const allowed = allowance(journal);
  journal.append({ type: "agent.started", call: number, role, prompt: clip(prompt, allowed.prompt) });
  if (resumed) journal.notice("info", "the agent goes on from where it was cut off, with its context");

  const request = {
    agent,
    schema,
    budget: (limits.cost - (journal.state.cost ?? 0)) / among,
    folder: `/run/sandbox/${number}`,
    resume: resumed?.id,
    isFirst: !journal.state.models && !resumed,
  };
  const { argv, env, files } = adapter.invoke(request);
  mkdirSync(request.folder, { recursive: true });
  for (const [name, content] of Object.entries(files)) writeFileSync(`${request.folder}/${name}`, content);

  const reader = adapter.read(request);
  const record = recorder(job, number, allowed.activity);
  const splitter = lineSplitter(MAX_LINE_BYTES);
  const stderr = headAndTail(1_000, 3_000);
  const resources = watchLimits();
  const watch = statusWatch(journal, number, limits);
  const started = clock.awake();
  let lastOutputAt = started;
  const child = await launch({
    argv,
    env: { ...env, SANDBOX_ROLE: role, SANDBOX_TASK_ID: call.task ?? "" },
    input: prompt,
    stdout(chunk) {
      lastOutputAt = clock.awake();
      record.output(chunk);
      const activity = splitter.push(chunk).flatMap((line) => reader.line(line));
      watch(reader.status);
      record.activity(activity);
    },
    stderr(chunk) {
      lastOutputAt = clock.awake();
      stderr.add(chunk);
    },
  });

  const unpaid = () => (limits.extraUsage ? undefined : reader.status.extraUsage);
  const cutOff = await supervise(child, (now) => {
    if (agent.kind === "command" && now - started > COMMAND_START_MS) watch({ answering: {} });
    if (reader.finished()) return now - lastOutputAt > GRACE_MS || signal.aborted ? { how: "answered" } : undefined;
    if (signal.aborted) return { how: "interrupted", why: "the run was stopped" };
    if (unpaid()) return { how: "limited", why: EXTRA_USAGE_REFUSED, ...unpaid() };
    if (clock.now() >= runDeadline(journal.state, limits))
      return { how: "interrupted", why: "the run reached its time limit" };
    if (resources.isRunaway())
      return { how: "crashed", why: "the agent was stopped because it kept hitting that limit" };
    if (now - started >= limits.iterationTime) {
      return { how: "crashed", why: `the agent ran for ${duration(limits.iterationTime)} (limits.iterationTime)` };
    }
    if (now - lastOutputAt < limits.idle) return undefined;
    return { how: "crashed", why: `the agent was silent for ${duration(limits.idle)} (limits.idle)` };
  });
  const exit = await child.exited;
  await child.sweep();
  await child.drain();
  const last = splitter.rest();
  if (last) record.activity(reader.line(last));
  record.close(stderr.text());
  rmSync(request.folder, { recursive: true });
  job.denials.flush();

  // An agent that had answered is judged by its answer, not by how we then ended it.
  const hadAnswered = cutOff?.how === "answered";
  const result = reader.result({ ...(hadAnswered ? { code: 0, signal: null } : exit), stderr: stderr.text() });
  // The answer that tipped into extra usage may have been its last.
  const wasInTime = cutOff?.how === "limited" && result.end.how === "answered";
  if (cutOff && !hadAnswered && !wasInTime) result.end = cutOff;
  result.extraUsage = unpaid();
  if (result.end.how === "unauthorized") result.end.remedy ??= provider?.remedies.refused;
  // Nothing can be held against a task while no request can leave.
  const fault = (result.end.how === "unavailable" || result.end.how === "crashed") && (await proxyFault());
  if (fault) result.end = { how: "unavailable", why: fault };
  // Once a command has worked, "not found" comes from something in it, and says nothing of the next task.
  if (result.end.how === "misconfigured" && agent.kind === "command" && journal.state.iterations > 0) {
    result.end = { how: "crashed", why: result.end.why };
  }
  if (resumed && result.end.how === "crashed" && !cutOff && !reader.status.answering) result.end = SESSION_LOST;
  const cause = resources.cause();
  // A program that could not be started for want of processes is not a missing one.
  if (cause && (result.end.how === "crashed" || result.end.how === "misconfigured")) {
    result.end = { how: "crashed", why: `${cause}: ${result.end.why}` };
  } else if (cause) journal.notice("warning", cause);
  // Whatever it says, some of what it wrote may be missing.
  if (ranOutOfDisk()) result.end = { how: "interrupted", why: DISK_FULL };
  if (agent.kind === "command" && result.end.how !== "misconfigured") watch({ answering: {} });
  const finishedSession = settleSession(result, schema || !can.includes("resume") ? {} : reader.status, resumed);
  result.message = clip(result.message, allowed.message);
  journal.append({
    type: "agent.finished",
    call: number,
    role,
    ms: Math.round(clock.awake() - started),
    exit: describeExit(exit),
    result,
  });
  if (finishedSession) await forgetSession(job, agent, finishedSession);
  return result;
}

/** Watches the clocks until the process exits. Returns the reason where it had to be ended. */
async function supervise(
  child: Child,
  reasonToEnd: (now: number) => AgentEnd | undefined,
): Promise<AgentEnd | undefined> {
  let ended: { end: AgentEnd; at: number } | undefined;
  const timer = setInterval(() => {
    const now = clock.awake();
    if (ended) return void (now - ended.at > GRACE_MS && child.signal("SIGKILL"));
    const end = reasonToEnd(now);
    if (!end) return;
    ended = { end, at: now };
    // On SIGINT, an agent still reports what it has spent.
    child.signal("SIGINT");
  }, 50);
  await child.exited;
  clearInterval(timer);
  return ended?.end;
}
