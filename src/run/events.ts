import * as z from "zod";
import { foreignClaimSchema } from "../backlog/claim.js";
import { taskSummarySchema } from "../backlog/task.js";
import { SandboxError } from "../base/errors.js";
import { agentResultSchema } from "../wire/agent.js";
import { agentKindSchema } from "../wire/agent-spec.js";
import { branchAnswerSchema, branchRequestSchema, syncRequestSchema } from "../wire/branch-request.js";
import { memberSchema } from "../wire/members.js";
import { pullStatusSchema } from "../wire/pull-request.js";
import { runPolicySchema, type TrackerRef, trackerRefSchema } from "../wire/spec.js";
import { backlogChangesSchema } from "../wire/steering.js";
import { STOP_REASONS } from "./results.js";
import { findingSchema } from "./reviewer-answers.js";

export const JOURNAL_VERSION = 1;

export const stopReasonSchema = z.enum(STOP_REASONS);

export const roleSchema = z.enum(["work", "pick", "accept", "confirm", "judge", "review", "audit", "plan"]);
export type Role = z.infer<typeof roleSchema>;

/** Whether a call goes to the agent that has a fallback, or to that fallback. */
const rankSchema = z.enum(["first", "fallback"]);
export type AgentRank = z.infer<typeof rankSchema>;

export const waitSchema = z.object({
  until: z.number(),
  reason: z.enum(["usage-limit", "reserve", "backoff", "cooldown", "watch"]),
  why: z.string(),
});
export type Wait = z.infer<typeof waitSchema>;

const commitSchema = z.object({ hash: z.string(), subject: z.string() });
export type Commit = z.infer<typeof commitSchema>;

/** Unlanded work that the coordinator has: the commits from `base` to `head`, and the working tree on top of those. */
const keptWorkSchema = z.object({ base: z.string(), head: z.string(), tree: z.string() });
export type KeptWork = z.infer<typeof keptWorkSchema>;

/** The user's text. If it has reopened a blocked task, `answers` says why that was blocked. */
const noteSchema = z.object({ text: z.string(), answers: z.string().optional() });

/** A task with all that this sandbox has learned of it. */
export const taskStateSchema = taskSummarySchema.extend({
  attempts: z.number(),
  /** How many iterations it has had, in all runs. */
  iterations: z.number().optional(),
  /** How often it was sent back because another task had landed first. */
  conflicts: z.number().optional(),
  /** Why the user took its work back off the branch. It stays until the task is done again. */
  rejected: z.string().optional(),
  /** The task is the runner's own, and in no backlog: it resolves what keeps the user's commits from landing. */
  sync: syncRequestSchema.optional(),
  /** The text of any other task that is in no backlog. */
  body: z.string().optional(),
  /** The run in which the runner made it done or blocked. Without one, the status is the backlog's. */
  settledIn: z.number().optional(),
  /** An agent or a review added it, so the host's backlog does not have it. */
  added: z.boolean().optional(),
  /** Checked work for it is on the branch. */
  worked: z.boolean().optional(),
  /** Why the last attempt failed, or why it is blocked, with the failing output. */
  reason: z.string().optional(),
  detail: z.string().optional(),
  rescue: z.string().optional(),
  /** What its agent has asked the user, until the task is reopened, and the work with which it then goes on. */
  question: z.string().optional(),
  kept: keptWorkSchema.optional(),
  notes: z.array(noteSchema).optional(),
  /** It is done, but no check covered it, or one failed on it. */
  unchecked: z.boolean().optional(),
  /** The checks that failed when they last ran on its work. Once it is done, those are checks that gated nothing. */
  failedChecks: z.array(z.string()).optional(),
  /** Its last result has not been reported to the backlog's source yet. */
  unreported: z.boolean().optional(),
  commits: z.array(commitSchema),
  /** The risky changes in its accepted work, each as a sentence. */
  flags: z.array(z.string()),
  /** The allowlist rules that would let through what the proxy refused during its iterations. */
  denied: z.array(z.string()),
});
export type TaskState = z.infer<typeof taskStateSchema>;

/**
 * `progress`: the task is not finished, and nothing is held against it. `failed` spends an attempt. `gave-up`: the agent says that
 * it is blocked, or has a `question`. `void`: cut short by something that is not the task's fault, so it counts for nothing.
 */
const resultSchema = z.enum(["done", "progress", "failed", "gave-up", "void"]);

const outcomeSchema = z.object({
  result: resultSchema,
  reason: z.string().optional(),
  detail: z.string().optional(),
  question: z.string().optional(),
  /** The gating checks that made the iteration fail. */
  failedChecks: z.array(z.string()).optional(),
  /** Present if the commits up to HEAD are accepted. `passed` names the checks that passed on them. */
  accepted: z.object({ passed: z.array(z.string()), commits: z.array(commitSchema), worked: z.boolean() }).optional(),
  flags: z.array(z.string()).optional(),
  /** The task's changes are still in the working tree, because they could not be committed. */
  uncommitted: z.boolean().optional(),
  /** The work conflicts with what has landed since it began, or fails only together with that. */
  lostRace: z.boolean().optional(),
});
export type Outcome = z.infer<typeof outcomeSchema>;

/** An iteration's commits, which are to land. They lie between `base` and `head` in the worker's own history. */
const submissionSchema = z.object({
  base: z.string(),
  head: z.string(),
  /** What the iteration's result is if they land. */
  outcome: outcomeSchema,
  worked: z.boolean(),
  changed: z.boolean(),
  /** The checks that have passed on them so far. */
  passed: z.array(z.string()),
  /** The tip on which they passed all checks. While that is the tip, they need not pass again. */
  checkedOn: z.string().optional(),
  /** A reviewer has to agree, once they have passed. */
  review: z.enum(["accept", "confirm", "judge"]).optional(),
});
export type Submission = z.infer<typeof submissionSchema>;

const landedTaskSchema = z.object({
  id: z.string(),
  title: z.string(),
  commits: z.array(commitSchema),
  dependsOn: z.array(z.string()).optional(),
});
export type LandedTask = z.infer<typeof landedTaskSchema>;

/**
 * A `recheck` runs without some of the work, to learn which is to blame. A `request` checks the result of a sync, a
 * merge or a rejection.
 */
export const phaseSchema = z.enum(["baseline", "iteration", "recheck", "request", "final"]);
export type CheckPhase = z.infer<typeof phaseSchema>;

/** Where an event happened. `worker` is left out where the sandbox has only one. */
const originShape = { worker: z.number().optional(), checker: z.boolean().optional() };

function event<Type extends string, Shape extends z.ZodRawShape>(type: Type, shape: Shape) {
  return z.object({ type: z.literal(type), ...originShape, ...shape });
}

export const bodySchema = z.discriminatedUnion("type", [
  event("run.started", {
    /** The run's number, which is 0 for a journal of setup alone or of an audit. */
    run: z.number(),
    backlog: z.string(),
    tracker: trackerRefSchema.optional(),
    /** The last good commit. */
    good: z.string(),
    /** The user's commit that the branch started from, or was last brought up to. */
    base: z.string().optional(),
    policy: runPolicySchema.optional(),
    /** From earlier runs: tasks, the task whose commits are not checked yet, and how the checks stood below them. */
    carried: z.object({
      tasks: z.array(taskStateSchema),
      /** This is worker 1's, and an earlier release wrote it in place of `workers`. */
      pending: z.string().optional(),
      workers: z
        .array(
          z.object({
            worker: z.number(),
            pending: z.string().optional(),
            landed: z.string().optional(),
            conflicts: z.array(z.string()).optional(),
          }),
        )
        .optional(),
      /** The done tasks that have left the backlog, such as closed issues. The user can still reject them. */
      landed: z.array(landedTaskSchema).optional(),
      green: z.array(z.string()),
      red: z.array(z.string()).optional(),
      lastUnchecked: z.string().optional(),
      /** The user's notes for every task, where no iteration of the last run had them. */
      notes: z.array(z.string()).optional(),
    }),
  }),
  event("run.interrupted", {}),
  event("run.resumed", { policy: runPolicySchema }),
  /** The machine slept or was paused for this long, up to now. */
  event("run.slept", { ms: z.number() }),
  event("run.stopping", { now: z.boolean() }),
  /** Setup and the baseline checks are over, so the user can walk away. */
  event("run.ready", {}),
  event("run.finished", { stopReason: stopReasonSchema, why: z.string(), detail: z.string().optional() }),
  event("notice", { level: z.enum(["info", "warning"]), text: z.string() }),
  event("setup.started", { step: z.string() }),
  event("setup.finished", { step: z.string(), ok: z.boolean(), ms: z.number() }),
  event("backlog.read", {
    /** The tasks that are new or changed. */
    tasks: z.array(taskSummarySchema.extend({ added: z.boolean().optional(), afresh: z.boolean().optional() })),
    /** Every id, in order, where that changed. Tasks that it lacks are gone. */
    order: z.array(z.string()).optional(),
    /** The backlog is a single goal or prompt, so each iteration that makes progress resets its attempts. */
    openEnded: z.boolean(),
  }),
  /** `up` has sent a newer backlog, or asked for the backlog to be read again. */
  event("backlog.received", { changes: backlogChangesSchema.optional(), retry: z.boolean().optional() }),
  /** Without a task it is for the whole run. After a run has finished, it still goes into that run's journal. */
  event("note.added", { task: z.string().optional(), ...noteSchema.shape }),
  /** The agent of this call has been passed the last note while it works. */
  event("note.delivered", { call: z.number() }),
  event("backlog.unavailable", { why: z.string(), resetsAt: z.number().optional() }),
  event("check.started", { name: z.string(), phase: phaseSchema }),
  event("check.finished", {
    name: z.string(),
    phase: phaseSchema,
    passed: z.boolean(),
    gating: z.boolean(),
    ms: z.number(),
    why: z.string().optional(),
    output: z.string().optional(),
    /** It passed at its second try. `why` and `output` are those of the first. */
    flaky: z.boolean().optional(),
    /** The tasks whose work the checker tried. In a worker, it is the task of the open iteration. */
    tasks: z.array(z.string()).optional(),
  }),
  /** A check that was only inferred from CI is red at the start, and is no part of this run. */
  event("check.dropped", { name: z.string() }),
  /** A check that had passed fails on the last good commit, and gates nothing until it passes again. */
  event("check.broken", { name: z.string(), cause: z.string() }),
  event("checks.finished", {
    phase: z.enum(["baseline", "final"]),
    passed: z.array(z.string()),
    failed: z.array(z.string()),
    /** Those that ran in the checker, where no unfinished work lies. */
    clean: z.array(z.string()).optional(),
  }),
  event("claims.read", {
    /** The other sandboxes' claims that are new or changed, and the tasks on which they have ended. */
    taken: z.array(foreignClaimSchema.extend({ task: z.string() })),
    freed: z.array(z.string()),
  }),
  event("claims.won", { task: z.string() }),
  /** The runner has given itself a task that is in no backlog. One that had this id starts afresh. */
  event("task.assigned", { task: z.string(), title: z.string(), body: z.string() }),
  event("task.picked", { task: z.string(), why: z.string() }),
  event("iteration.started", {
    iteration: z.number(),
    task: z.string(),
    title: z.string(),
    attempt: z.number(),
    /** The commit and the working tree that the agent starts from. */
    head: z.string(),
    tree: z.string(),
  }),
  event("agent.started", {
    call: z.number(),
    role: roleSchema,
    prompt: z.string(),
    kind: agentKindSchema.optional(),
    rank: rankSchema.optional(),
  }),
  /** The model's first answer in a call. A command names no model, and counts as answering once it has started. */
  event("agent.answering", { call: z.number(), model: z.string().optional() }),
  event("agent.text", { call: z.number(), text: z.string() }),
  event("agent.tool", { call: z.number(), tool: z.string(), summary: z.string() }),
  event("agent.retry", { call: z.number(), why: z.string() }),
  event("agent.finished", {
    call: z.number(),
    role: roleSchema,
    ms: z.number(),
    exit: z.string(),
    result: agentResultSchema,
  }),
  event("proxy.denied", { host: z.string(), rule: z.string().optional(), task: z.string().optional() }),
  /** The worker's work waits for its turn to land. With `checkedOn` and `review`, it waits for the reviewer. */
  event("landing.queued", { task: z.string(), submission: submissionSchema }),
  /** These tasks' commits are put on the tip, in this order, and checked together. */
  event("landing.started", { tasks: z.array(z.string()) }),
  /** They failed together, so they are tried in smaller groups. */
  event("landing.split", { tasks: z.array(z.string()) }),
  event("iteration.finished", {
    iteration: z.number(),
    task: z.string(),
    /** The branch's new tip if the work is accepted, and otherwise the worker's HEAD. */
    head: z.string(),
    /** The worker's own commit up to which all is now on the branch. Without it, that is the last good commit. */
    base: z.string().optional(),
    ...outcomeSchema.shape,
  }),
  /** The worker's clone now rests on the branch's tip. */
  event("worker.caught-up", {}),
  event("member.lost", { member: memberSchema }),
  event("member.returned", { member: memberSchema }),
  event("request.placed", { request: branchRequestSchema }),
  event("request.started", { id: z.string() }),
  /** The user has taken the request back before its answer, so nothing may come of it. */
  event("request.withdrawn", { id: z.string() }),
  event("request.answered", { id: z.string(), ...branchAnswerSchema.shape }),
  /** The user's commits conflict with the branch or fail on it, so this task is to resolve that. */
  event("sync.assigned", { added: taskStateSchema }),
  /** A sync or a rejection has moved the branch. After a run has finished, it still goes into that run's journal. */
  event("branch.moved", {
    head: z.string(),
    base: z.string(),
    /** The checks that passed on it, and whether it holds work of the sandbox on which one was red or absent. */
    passed: z.array(z.string()),
    unchecked: z.boolean().optional(),
    /** Where the branch was rebuilt, the new hash of each commit that was replayed. */
    replayed: z.array(z.tuple([z.string(), z.string()])).optional(),
    /** The commits that the move itself has made, such as a merge or a revert. */
    made: z.array(z.string()).optional(),
  }),
  event("task.rejected", { task: z.string(), why: z.string() }),
  /** The worker is back at the last good commit. What it had on top is under `rescue`. */
  event("work.shelved", { task: z.string(), rescue: z.string(), kept: keptWorkSchema.optional() }),
  /** A task's clone has been given work to go on from: its own from before a question, or the user's commits. */
  event("work.restored", { task: z.string() }),
  /** The worker's clone gets changes that conflict in these files. */
  event("work.conflicted", { files: z.array(z.string()) }),
  /** The database was reset and setup has run again. */
  event("setup.repeated", {}),
  event("task.blocked", { task: z.string(), reason: z.string(), question: z.string().optional() }),
  /** Only broken checks failed on the task, so its attempts are reset. With `restored`, its work is put back too. */
  event("task.excused", { task: z.string(), reason: z.string(), restored: z.boolean() }),
  event("task.reopened", { task: z.string() }),
  event("task.reported", { task: z.string() }),
  event("review.finished", {
    understood: z.boolean(),
    added: z.array(z.string()),
    amended: z.array(z.string()),
    /** Findings that the backlog cannot hold, for the next prompt. */
    remarks: z.string().optional(),
  }),
  /** The text of a new backlog's file, and the flaws that the agent has left in it. */
  event("draft.finished", { text: z.string(), problems: z.array(z.string()) }),
  event("audit.finished", { angle: z.string(), findings: z.array(findingSchema) }),
  /** With `again`, the notification will be retried. This event may come after the run has finished. */
  event("notification.failed", { webhook: z.string(), title: z.string(), why: z.string(), again: z.boolean() }),
  /** The pull request of `up --pr`, or what keeps it from being current, has changed. */
  event("pull.updated", { pull: pullStatusSchema }),
  event("wait.started", waitSchema.shape),
]);

export type EventBody = z.infer<typeof bodySchema>;

const eventSchema = z
  .object({ v: z.literal(JOURNAL_VERSION), seq: z.number(), time: z.iso.datetime() })
  .and(bodySchema);

/** One line of a journal. */
export type RunEvent = z.infer<typeof eventSchema>;
export type EventOf<Type extends RunEvent["type"]> = Extract<RunEvent, { type: Type }>;

/** The tracker that a run took its tasks from. Release 0.1.0, which had only GitHub, recorded no more than a label. */
export function trackerOfRun({ tracker, backlog }: EventOf<"run.started">): TrackerRef | undefined {
  const repository = /^github\.com\/(.+)$/.exec(backlog)?.[1];
  return tracker ?? (repository === undefined ? undefined : { from: "github", repository });
}

export function parseEvent(line: string): RunEvent {
  try {
    return eventSchema.parse(JSON.parse(line));
  } catch (cause) {
    throw new SandboxError("the journal has a line that this release cannot read", {
      cause,
      detail: line.slice(0, 200),
      remedy: "If a newer release of sandbox wrote it, use that one.",
    });
  }
}
