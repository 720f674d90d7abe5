import { rmSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import * as z from "zod";
import { readStored } from "../../../base/stored.js";
import type { Stop } from "../../../run/stops.js";
import { RESTART_MS } from "../../../wire/cluster.js";
import { STATE } from "../../../wire/paths.js";
import { type AgentEnvironment, agentEnvironmentSchema, type RunSpec, runSpecSchema } from "../../../wire/spec.js";
import { lastRun } from "../begin-run.js";
import { MemberLost } from "../crew/member.js";
import { writeEnvironment } from "../environment.js";
import type { Job } from "../job.js";
import { proxyFault } from "../monitor/proxy.js";
import { SetupError } from "../setup/steps.js";
import { store } from "../store.js";
import type { Supervisor } from "../supervisor.js";
import { doWork } from "../work.js";
import { releaseMembers } from "./release.js";
import { WORKLOAD } from "./workload.js";

// A cluster restarts a pod with no controller there, so what the controller has sent is kept in the volume.

const ENVIRONMENT_FILE = `${STATE}/environment.json`;
/** It holds the runner's token and the webhooks, and exists only while a run is going on. */
const RUN_FILE = `${STATE}/run.json`;

const MOST_FRESH_STARTS = 20;

export function keepEnvironment(environment: AgentEnvironment): void {
  store(ENVIRONMENT_FILE, { v: 1, environment });
}

export function restoreEnvironment(): void {
  const kept = readStored(ENVIRONMENT_FILE, z.object({ v: z.literal(1), environment: agentEnvironmentSchema }));
  if (kept) writeEnvironment(kept.environment);
}

function keptRun(): RunSpec | undefined {
  const kept = readStored(RUN_FILE, z.object({ workload: z.string(), spec: z.unknown() }));
  // The same workload has the same runner, so it can read what it wrote.
  return kept && kept.workload === WORKLOAD ? runSpecSchema.parse(kept.spec) : undefined;
}

function keepRun(spec: RunSpec): void {
  store(RUN_FILE, { v: 1, workload: WORKLOAD, spec });
}

/** For what the controller changes while the run is going on. */
export function changeKeptRun(change: (spec: RunSpec) => RunSpec): void {
  const spec = keptRun();
  if (spec) keepRun(change(spec));
}

function forgetRun(): void {
  rmSync(RUN_FILE, { force: true });
}

/** Goes on with the run that a restart has interrupted, unless the user had asked it to stop. */
export async function resumeRun(supervisor: Supervisor): Promise<void> {
  const spec = keptRun();
  const state = spec && (await lastRun())?.state;
  if (spec && state && !state.ending && !state.stopping) await supervisor.start(spec);
  else if (spec) endJob(spec);
  else forgetRun();
}

/** A member that has stopped is on its way back, so the run waits for it much longer. */
export function withPatience(spec: RunSpec): RunSpec {
  const { work } = spec;
  return work.job === "loop" ? { ...spec, work: { ...work, policy: { ...work.policy, lostGrace: RESTART_MS } } } : spec;
}

let releasing: AbortController | undefined;

/** Does a job so that it outlasts the restart of any pod, and then frees the other members. */
export async function workOnCluster(job: Job): Promise<Stop> {
  const { work } = job.spec;
  releasing?.abort();
  try {
    // A sync and --retry are asked for once, and not again at each restart.
    if (work.job === "loop") keepRun({ ...job.spec, request: undefined, work: { ...work, retry: undefined } });
    job.inbox.onBacklog = (source) =>
      changeKeptRun((spec) => (spec.work.job === "loop" ? { ...spec, work: { ...spec.work, source } } : spec));
    return await workThroughRestarts(job);
  } finally {
    endJob(job.spec);
  }
}

function endJob({ work, members = [] }: RunSpec): void {
  forgetRun();
  releasing = new AbortController();
  // Setup alone is for looking around, in any member.
  if (work.job !== "setup") void releaseMembers(members, releasing.signal);
}

/** The loop copes with a lost member, but not the steps before it, nor a setup whose proxy goes away. */
async function workThroughRestarts(job: Job): Promise<Stop> {
  const { journal, signal, spec } = job;
  for (let start = 1; ; start++) {
    const began = Date.now();
    try {
      // The user's branch may have moved on since the request that began the job was answered.
      return await doWork(start > 1 && journal.state.ready ? { ...job, spec: { ...spec, request: undefined } } : job);
    } catch (error) {
      if (spec.work.job !== "loop" || journal.state.stopping || start > MOST_FRESH_STARTS) throw error;
      const isLost = error instanceof MemberLost && (journal.state.ready || Date.now() - began < RESTART_MS);
      if (!isLost && !(error instanceof SetupError && (await awaitProxy(signal)))) throw error;
      job.inbox.reopen();
      journal.append({ type: "run.resumed", policy: spec.work.policy });
      await sleep(1_000, undefined, { signal });
    }
  }
}

/** True if the proxy was down, and has come back. */
async function awaitProxy(signal: AbortSignal): Promise<boolean> {
  if (!(await proxyFault())) return false;
  for (const deadline = Date.now() + RESTART_MS; Date.now() < deadline; await sleep(500, undefined, { signal })) {
    if (!(await proxyFault())) return true;
  }
  return false;
}
