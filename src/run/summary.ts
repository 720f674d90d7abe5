import * as z from "zod";
import { foreignClaimSchema } from "../backlog/claim.js";
import { SandboxError } from "../base/errors.js";
import { pullStatusSchema } from "../wire/pull-request.js";
import { checkSummarySchema, summarizeChecks } from "./checks/state.js";
import { foreignClaimOn, unmetDependencies } from "./claims.js";
import { stopReasonSchema, type TaskState, taskStateSchema, waitSchema } from "./events.js";
import { isFailure } from "./results.js";
import type { RunState } from "./state.js";
import { isInQueue, openIterations } from "./workers.js";

/** A run as `status` shows it. The runner keeps it in a file, so that no reader has to replay the journal. */
export const runSummarySchema = z.object({
  v: z.literal(1),
  number: z.number(),
  backlog: z.string(),
  state: z.enum(["running", "waiting", "interrupted", "finished"]),
  startedAt: z.string(),
  /** How long it has run, up to its last event. */
  ms: z.number(),
  iterations: z.number(),
  stopReason: stopReasonSchema.nullable(),
  why: z.string().nullable(),
  detail: z.string().nullable(),
  currentTask: z.string().nullable(),
  /** With several workers, each that has an open iteration. `currentTask` is then the first one's. */
  workers: z.array(z.object({ worker: z.number(), task: z.string(), isLanding: z.boolean() })).optional(),
  workerCount: z.number().optional(),
  waiting: waitSchema.nullable(),
  /** In US dollars; null where the agent reports none. */
  cost: z.number().nullable(),
  tokens: z.object({ input: z.number(), output: z.number() }),
  /** The models that have answered, where the agent names them. */
  models: z.array(z.string()).optional(),
  /** The last good commit. */
  good: z.string(),
  /** An earlier release did not write this. */
  checks: checkSummarySchema.optional(),
  /** By webhook, why a notification did not arrive. */
  undelivered: z.record(z.string(), z.string()).optional(),
  pullRequest: pullStatusSchema.optional(),
  /** The user's notes for every task, and how many of the last of them no iteration has had. */
  notes: z.array(z.string()).optional(),
  unreadNotes: z.number().optional(),
  tasks: z.array(
    taskStateSchema.extend({
      waitingFor: z.array(z.string()),
      /** The other sandbox that has this task, and those that have the tasks that it waits for. */
      claim: foreignClaimSchema.optional(),
      waitingForClaims: z.array(foreignClaimSchema.extend({ task: z.string() })).optional(),
    }),
  ),
});
export type RunSummary = z.infer<typeof runSummarySchema>;

export function summarize(state: RunState): RunSummary {
  const { ending, waiting, interrupted } = state;
  const workers = openIterations(state)
    .map((open) => ({ worker: open.worker, task: open.task, isLanding: isInQueue(open) }))
    .sort((a, b) => a.worker - b.worker);
  const workerCount = Math.max(state.policy?.parallel ?? 1, ...state.workers.keys());
  return {
    v: 1,
    number: state.run,
    backlog: state.backlog,
    state: ending ? "finished" : interrupted ? "interrupted" : waiting ? "waiting" : "running",
    startedAt: new Date(state.startedAt).toISOString(),
    ms: state.lastAt - state.startedAt - state.downtime,
    iterations: state.iterations,
    stopReason: ending?.stopReason ?? null,
    why: ending?.why ?? null,
    detail: ending?.detail ?? null,
    currentTask: workers[0]?.task ?? null,
    ...(workerCount > 1 && { workers, workerCount }),
    waiting: waiting ?? null,
    cost: state.cost ?? null,
    tokens: state.tokens,
    ...(state.models && { models: state.models }),
    good: state.good,
    checks: summarizeChecks(state),
    ...(state.pull && { pullRequest: state.pull }),
    ...(state.undelivered && { undelivered: state.undelivered }),
    ...(state.notes.length > 0 && { notes: state.notes, unreadNotes: state.notes.length - state.notesRead }),
    tasks: [...state.tasks.values()].map((task) => summarizeTask(state, task)),
  };
}

function summarizeTask(state: RunState, task: TaskState): RunSummary["tasks"][number] {
  if (task.status !== "open") return { ...task, waitingFor: [] };
  const waitingFor = unmetDependencies(state, task);
  const claim = foreignClaimOn(state, task.id);
  const claims = waitingFor.flatMap((id) => {
    const foreignClaim = foreignClaimOn(state, id);
    return foreignClaim ? { task: id, ...foreignClaim } : [];
  });
  return { ...task, waitingFor, ...(claim && { claim }), ...(claims.length > 0 && { waitingForClaims: claims }) };
}

/** How many of the backlog's tasks have each status. The runner's own task is none of them. */
export function countTasks(tasks: Iterable<Pick<TaskState, "status" | "sync">>) {
  const counts = { done: 0, blocked: 0, open: 0, total: 0 };
  for (const { status, sync } of tasks) {
    if (sync) continue;
    counts.total += 1;
    counts[status] += 1;
  }
  return counts;
}

/** Whether a run or a sandbox in this state still has work going on. */
export function isActive(state: string): boolean {
  return state === "running" || state === "waiting";
}

/** Why a run or a setup has failed, if it has. */
export function runFailure(name: string, { stopReason, why, detail }: RunSummary): SandboxError | undefined {
  if (!isFailure(stopReason)) return undefined;
  // A refusal of the account has its own remedy in the detail.
  const first = detail ? "Then" : "Renew the credential, then";
  const remedy =
    stopReason === "auth"
      ? `${first}: sandbox up ${name}`
      : `The sandbox is still up. Look around with: sandbox shell ${name}`;
  return new SandboxError(why ?? "the run failed", { detail: detail ?? undefined, remedy });
}
