import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { agentNamed } from "../../../../agents/registry.js";
import { clip, duration, list } from "../../../../base/format.js";
import { lineSplitter } from "../../../../base/lines.js";
import { type AgentEnd, EXTRA_USAGE_REFUSED } from "../../../../wire/agent.js";
import { clock } from "../../clock.js";
import { DISK_FULL, ranOutOfDisk } from "../../monitor/disk.js";
import { proxyFault } from "../../monitor/proxy.js";
import { watchLimits } from "../../monitor/resource-limits.js";
import type { Input, Output } from "../../operations.js";
import { headAndTail } from "../../process/command.js";
import { type Child, describeExit, launch } from "../../process/spawn.js";
import { withChangesUndone } from "../../workspace/branch.js";
import { restsOn } from "../../workspace/record.js";
import type { Context } from "../context.js";
import { messages } from "./note-queues.js";
import { recorder } from "./recorder.js";
import { forgetSession, settleSession } from "./session.js";
import { statusWatch } from "./status-watch.js";

const MAX_LINE_BYTES = 8 * 2 ** 20;
/** For an agent that has answered but does not exit, and for one that was asked to. */
const GRACE_MS = 3_000;
/** A command names no model. One that is still running after this time has at least started. */
const COMMAND_START_MS = 1_000;
const SESSION_LOST: AgentEnd = {
  how: "interrupted",
  why: "its session cannot be resumed, so a fresh agent takes over",
};

/** Not every agent can be made read-only, so whatever such a call changes is undone. */
export async function callAgent(context: Context, call: Input<"callAgent">): Promise<Output<"callAgent">> {
  if (!call.isReadOnly) return runAgent(context, call);
  const { value, changed } = await withChangesUndone(restsOn(), "left-by-reviewers", () => runAgent(context, call));
  if (changed.length > 0)
    context.log.notice("warning", `a read-only agent changed files, which is undone: ${list(changed)}`);
  return value;
}

/** Runs one agent process to its end, within the limits. Nothing that it started outlives it. */
async function runAgent(
  { log, signal, denials, notes }: Context,
  call: Input<"callAgent">,
): Promise<Output<"callAgent">> {
  const { call: number, agent, role, prompt, limits, schema, budget, isFirst, resume: resumed } = call;
  const { provider, can, loadAdapter } = agentNamed(agent.kind);
  const { adapter } = await loadAdapter();
  signal.throwIfAborted();

  const request = { agent, schema, budget, folder: `/run/sandbox/${number}`, resume: resumed?.id, isFirst };
  const { argv, env, files, message } = adapter.invoke(request);
  mkdirSync(request.folder, { recursive: true });
  for (const [name, content] of Object.entries(files)) writeFileSync(`${request.folder}/${name}`, content);

  const reader = adapter.read(request);
  const record = recorder(log, call);
  const splitter = lineSplitter(MAX_LINE_BYTES);
  const stderr = headAndTail(1_000, 3_000);
  const resources = watchLimits();
  const watch = statusWatch(log, number, limits);
  const started = clock.awake();
  let lastOutputAt = started;
  const queue = notes.of(number);
  const child = await launch({
    argv,
    env: { ...env, SANDBOX_ROLE: role, SANDBOX_TASK_ID: call.task ?? "" },
    input: message ? messages(prompt, queue, message) : prompt,
    stdout(chunk) {
      lastOutputAt = clock.awake();
      record.output(chunk);
      const activity = splitter.push(chunk).flatMap((line) => {
        const seen = reader.line(line);
        // The program lives until its stdin ends.
        if (reader.finished()) queue.end();
        return seen;
      });
      watch(reader.status);
      record.activity(activity);
    },
    stderr(chunk) {
      lastOutputAt = clock.awake();
      stderr.add(chunk);
    },
  });

  const unpaid = () => (limits.extraUsage ? undefined : reader.status.extraUsage);
  const cutOff = await supervise(
    child,
    () => queue.end(),
    (now) => {
      if (agent.kind === "command" && now - started > COMMAND_START_MS) watch({ answering: {} });
      if (reader.finished()) return now - lastOutputAt > GRACE_MS || signal.aborted ? { how: "answered" } : undefined;
      if (signal.aborted) return { how: "interrupted", why: "the run was stopped" };
      if (unpaid()) return { how: "limited", why: EXTRA_USAGE_REFUSED, ...unpaid() };
      const { cost = 0, tokens } = reader.status.spent ?? {};
      if (cost > budget) return { how: "capped", why: "the agent reached what is left of limits.cost" };
      if (tokens && tokens.input + tokens.output > call.tokensLeft) {
        return { how: "capped", why: "the agent reached what is left of limits.tokens" };
      }
      if (now - started >= call.timeLeft) return { how: "interrupted", why: "the run reached its time limit" };
      if (resources.isRunaway())
        return { how: "crashed", why: "the agent was stopped because it kept hitting that limit" };
      if (now - started >= limits.iterationTime) {
        return { how: "crashed", why: `the agent ran for ${duration(limits.iterationTime)} (limits.iterationTime)` };
      }
      if (now - lastOutputAt < limits.idle) return undefined;
      return { how: "crashed", why: `the agent was silent for ${duration(limits.idle)} (limits.idle)` };
    },
  );
  const exit = await child.exited;
  await child.sweep();
  await child.drain();
  const last = splitter.rest();
  if (last) record.activity(reader.line(last));
  record.close(stderr.text());
  rmSync(request.folder, { recursive: true });
  denials.flush();

  // An agent that had answered is judged by its answer, not by how we then ended it.
  const hadAnswered = cutOff?.how === "answered";
  const result = reader.result({ ...(hadAnswered ? { code: 0, signal: null } : exit), stderr: stderr.text() });
  // The answer that tipped into extra usage, or over a limit, may have been its last.
  const wasInTime = (cutOff?.how === "limited" || cutOff?.how === "capped") && result.end.how === "answered";
  if (cutOff && !hadAnswered && !wasInTime) result.end = cutOff;
  if (result.end.how === "capped" && call.shares > 1 && (cutOff?.how === "capped" || (result.cost ?? 0) >= budget)) {
    const why = `the agent has spent its share of what is left of the run's limits, as one of ${call.shares}`;
    result.end = { how: "capped", why, shares: call.shares };
  }
  result.extraUsage = unpaid();
  if (result.end.how === "unauthorized") result.end.remedy ??= provider?.remedies.refused;
  // Nothing can be held against a task while no request can leave.
  const fault = (result.end.how === "unavailable" || result.end.how === "crashed") && (await proxyFault());
  if (fault) result.end = { how: "unavailable", why: fault };
  // Once a command has worked, "not found" comes from something in it, and says nothing of the next task.
  if (result.end.how === "misconfigured" && agent.kind === "command" && call.hasWorked) {
    result.end = { how: "crashed", why: result.end.why };
  }
  if (result.end.how === "misconfigured" && call.hasTasksModel) {
    log.notice("warning", `the task's model ${agent.model} cannot be used, so the agent's own takes its place`);
    result.refusedModel = agent.model;
    result.end = { how: "interrupted", why: result.end.why };
  }
  if (resumed && result.end.how === "crashed" && !cutOff && !reader.status.answering) result.end = SESSION_LOST;
  const cause = resources.cause();
  // A program that could not be started for want of processes is not a missing one.
  if (cause && (result.end.how === "crashed" || result.end.how === "misconfigured")) {
    result.end = { how: "crashed", why: `${cause}: ${result.end.why}` };
  } else if (cause) log.notice("warning", cause);
  // Whatever it says, some of what it wrote may be missing.
  if (ranOutOfDisk()) result.end = { how: "interrupted", why: DISK_FULL };
  if (agent.kind === "command" && result.end.how !== "misconfigured") watch({ answering: {} });
  const finishedSession = settleSession(result, schema || !can.includes("resume") ? {} : reader.status, resumed);
  result.message = clip(result.message, call.room.message);
  log.append({
    type: "agent.finished",
    call: number,
    role,
    ms: Math.round(clock.awake() - started),
    exit: describeExit(exit),
    result,
  });
  if (finishedSession) await forgetSession(log, agent, finishedSession);
  return { result, isSessionLost: result.end === SESSION_LOST };
}

/** Watches the clocks until the process exits. Returns the reason where it had to be ended. */
async function supervise(
  child: Child,
  endInput: () => unknown,
  reasonToEnd: (now: number) => AgentEnd | undefined,
): Promise<AgentEnd | undefined> {
  let ended: { end: AgentEnd; at: number } | undefined;
  const timer = setInterval(() => {
    const now = clock.awake();
    if (ended) return void (now - ended.at > GRACE_MS && child.signal("SIGKILL"));
    const end = reasonToEnd(now);
    if (!end) return;
    ended = { end, at: now };
    endInput();
    // On SIGINT, an agent still reports what it has spent.
    child.signal("SIGINT");
  }, 50);
  await child.exited;
  clearInterval(timer);
  endInput();
  return ended?.end;
}
