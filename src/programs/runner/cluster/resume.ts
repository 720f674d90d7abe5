import { rmSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import * as z from "zod";
import { TrackerUnavailable } from "../../../backlog/trackers/failures.js";
import { readStored } from "../../../base/stored.js";
import type { Stop } from "../../../run/stops.js";
import { RESTART_MS } from "../../../wire/cluster.js";
import { STATE } from "../../../wire/paths.js";
import { type AgentEnvironment, agentEnvironmentSchema, type RunSpec, runSpecSchema } from "../../../wire/spec.js";
import { lastRun } from "../begin-run.js";
import { MemberLost } from "../crew/member.js";
import { writeEnvironment } from "../environment.js";
import type { Job } from "../job.js";
import { store } from "../store.js";
import type { Supervisor } from "../supervisor.js";
import { doWork } from "../work.js";
import { planRelease, releaseMembers } from "./release.js";
import { WORKLOAD } from "./workload.js";

// A cluster restarts a pod with no controller there, so what the controller has sent is kept in the volume.

const ENVIRONMENT_FILE = `${STATE}/environment.json`;
/** It holds the runner's token and the webhooks, and exists only while a run is going on. */
const RUN_FILE = `${STATE}/run.json`;

const MOST_FRESH_STARTS = 20;
const LONGEST_PAUSE_SECONDS = 300;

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

/** Goes on with the run that a restart has interrupted, unless the user had asked it to stop. */
export async function resumeRun(supervisor: Supervisor): Promise<void> {
  const spec = keptRun();
  const state = spec && (await lastRun())?.state;
  if (!spec || !state || state.ending || state.stopping) return endJob();
  await supervisor.start(spec, { isUnattended: true });
}

/** A member that has stopped is on its way back, so the run waits for it much longer. */
export function withPatience(spec: RunSpec): RunSpec {
  const { work } = spec;
  return work.job === "loop" ? { ...spec, work: { ...work, policy: { ...work.policy, lostGrace: RESTART_MS } } } : spec;
}

/** Does a job so that it outlasts the restart of any pod, and then frees the other members. */
export async function workOnCluster(job: Job): Promise<Stop> {
  const { work } = job.spec;
  try {
    planRelease(job.spec);
    // A sync and --retry are asked for once, and not again at each restart.
    if (work.job === "loop") keepRun({ ...job.spec, request: undefined, work: { ...work, retry: undefined } });
    job.inbox.onBacklog = (source) =>
      changeKeptRun((spec) => (spec.work.job === "loop" ? { ...spec, work: { ...spec.work, source } } : spec));
    return await workThroughRestarts(job);
  } finally {
    endJob();
  }
}

function endJob(): void {
  rmSync(RUN_FILE, { force: true });
  releaseMembers();
}

/**
 * The loop copes with a lost member or a tracker that does not answer, but not the steps before it. While the user who
 * has started the job is there to see it, a tracker's fault ends the job.
 */
async function workThroughRestarts(job: Job): Promise<Stop> {
  const { journal, signal, isUnattended } = job;
  let { spec } = job;
  for (let start = 1; ; start++) {
    const began = Date.now();
    try {
      return await doWork({ ...job, spec });
    } catch (error) {
      const { ready, stopping } = journal.state;
      if (spec.work.job !== "loop" || stopping || start > MOST_FRESH_STARTS) throw error;
      const isLost = error instanceof MemberLost && (ready || Date.now() - began < RESTART_MS);
      const isOutage = error instanceof TrackerUnavailable && (isUnattended || start > 1);
      if (!isLost && !isOutage) throw error;
      if (isOutage) journal.notice("warning", `the run waits for its backlog: ${error.message}`);
      job.inbox.reopen();
      journal.append({ type: "run.resumed", policy: spec.work.policy });
      // The user's branch may have moved on since the request that began the job was answered.
      if (ready) spec = { ...spec, request: undefined };
      await sleep(isOutage ? Math.min(2 ** start, LONGEST_PAUSE_SECONDS) * 1_000 : 1_000, undefined, { signal });
    }
  }
}
