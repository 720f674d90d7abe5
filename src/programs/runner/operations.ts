import * as z from "zod";
import { bodySchema, phaseSchema, roleSchema } from "../../run/events.js";
import { agentResultSchema, sessionSchema } from "../../wire/agent.js";
import { agentSpecSchema } from "../../wire/agent-spec.js";
import { hashSchema } from "../../wire/branch-request.js";
import { backlogFilesSchema } from "../../wire/merge-inputs.js";
import { checkSchema, limitsSchema, runSpecSchema } from "../../wire/spec.js";

// What the coordinator has a member do in its clone. A member knows nothing of the run, and every operation can be
// repeated after a kill. Both sides are the same program, so none of this is stored or versioned.

function operation<Params extends z.ZodRawShape, Result extends z.ZodRawShape>(params: Params, result: Result) {
  return { params: z.object(params), result: z.object(result) };
}

const names = z.array(z.string());
const position = z.object({ head: hashSchema, tree: hashSchema });
const fault = z.object({ reason: z.string(), detail: z.string() });
/** A commit message, and another in the form of Conventional Commits for where a hook refuses the first. */
const messages = z.object({ plain: z.string(), conventional: z.string() });
/** A commit of the branch, with what a clone needs to know to rest on it. Worker 1 knows the `base` already. */
const tip = { restsOn: hashSchema, base: hashSchema.optional(), shallow: z.array(hashSchema) };

const definitions = {
  /** Begins a job, and ends whatever an earlier one left running. */
  open: operation(
    { setup: runSpecSchema.pick({ steps: true, services: true, cacheKey: true, setup: true, carry: true }) },
    { restsOn: hashSchema, lfs: names },
  ),
  /** Ends the running agent or command. Operations that only use git still work afterwards. */
  interrupt: operation({}, {}),

  publishDownloads: operation({}, {}),
  /** `again` runs the user's `setup:` lines once more, and `afresh` also resets the databases. */
  setUp: operation({ how: z.enum(["needed", "again", "afresh"]) }, {}),
  requireCommands: operation(
    { commands: z.array(z.object({ key: z.string(), program: z.string(), script: z.string().optional() })) },
    {},
  ),

  /** `isDirty` says that something other than the backlog is uncommitted. */
  position: operation({}, { ...position.shape, restsOn: hashSchema, isDirty: z.boolean() }),
  /** Replaces the position `from`, which is kept under `rescue` if that is given. */
  move: operation(
    { ...tip, from: position, to: position, keepsBacklog: z.boolean(), rescue: z.string().optional() },
    { hasChanged: z.boolean() },
  ),
  /** Goes back to the commit on which the clone rests. What it had on top is kept under a rescue ref. */
  rollBack: operation({ name: z.string() }, { rescue: z.string(), from: position }),
  restore: operation({ to: position }, {}),

  holdBacklog: operation({ path: z.string().optional(), files: names }, {}),
  readBacklog: operation({ path: z.string(), isFile: z.boolean() }, { files: backlogFilesSchema }),
  writeBacklog: operation({ path: z.string(), isFile: z.boolean(), files: backlogFilesSchema, executable: names }, {}),
  /** Keeps a copy of a backlog that was refused, and returns where. */
  copyBacklog: operation({ path: z.string() }, { copy: z.string().optional() }),

  /** Restarts dead servers, shows the notes of earlier agents, and says what the next one starts from. */
  begin: operation({ notes: z.string() }, { ...position.shape, recentCommits: z.string() }),
  callAgent: operation(
    {
      run: z.number(),
      call: z.number(),
      agent: agentSpecSchema,
      role: roleSchema,
      prompt: z.string(),
      task: z.string().optional(),
      schema: z.record(z.string(), z.unknown()).optional(),
      resume: sessionSchema.optional(),
      /** Whatever the agent changes is undone. */
      isReadOnly: z.boolean(),
      limits: limitsSchema,
      /** What is left of the run's limits, and the room for this call in the journal. */
      budget: z.number(),
      shares: z.number(),
      tokensLeft: z.number(),
      timeLeft: z.number(),
      room: z.object({ activity: z.number(), message: z.number() }),
      /** Whether no model has answered in this run yet, and whether an iteration has ended. */
      isFirst: z.boolean(),
      hasWorked: z.boolean(),
      /** The task named the model, so a wrong name is no fault of the run. */
      hasTasksModel: z.boolean().optional(),
    },
    { result: agentResultSchema, isSessionLost: z.boolean() },
  ),
  /** Passes a note to the agent of this call, unless that has answered. */
  tell: operation({ call: z.number(), text: z.string() }, { isDelivered: z.boolean() }),
  forgetSession: operation({ agent: agentSpecSchema, id: z.string() }, {}),

  /** Repairs the repository after an agent, and returns the entry that it added to the notes. */
  inspect: operation(
    { notes: z.string(), heading: z.string() },
    { unfinished: z.string().optional(), isDamaged: z.boolean(), entry: z.string() },
  ),
  /** Undoes an iteration that no later commit could mend. `rescue` then holds it. */
  screen: operation(
    {
      start: position,
      unfinished: z.string().optional(),
      isDamaged: z.boolean(),
      run: z.number(),
      iteration: z.number(),
    },
    {
      rewritten: z.boolean(),
      rescue: z.string().optional(),
      fault: fault.optional(),
      changed: z.boolean(),
      needsCommit: z.boolean(),
    },
  ),
  /** Commits what the agent left, if there are `messages`. `hasWork` is about all that lies on top of `restsOn`. */
  commit: operation(
    { messages: messages.optional(), isCutShort: z.boolean() },
    { head: hashSchema, fault: fault.optional(), uncommitted: z.boolean(), hasWork: z.boolean(), omissions: names },
  ),
  /**
   * Commits the backlog's statuses. With `isDetached`, the worker's branch stays as it is. `closes` is a pattern that
   * some message since the commit `since` has to match.
   */
  commitStatus: operation(
    {
      messages,
      isDetached: z.boolean(),
      closes: z.object({ pattern: z.string(), since: z.string().optional() }).optional(),
    },
    { head: hashSchema },
  ),
  /** What a human should look at in the work up to `head`. With `sinceTree`, only in what differs from that. */
  findRisks: operation(
    { head: hashSchema, protect: names, sinceTree: hashSchema.optional() },
    { flags: names, lfs: names },
  ),
  changedFiles: operation({}, { files: names }),
  /** The ignored files that have changed since setup. A fresh clone lacks them. */
  ignoredFiles: operation({}, { files: names }),

  /** Makes the checker what a fresh clone of `restsOn` is after setup. `anew` also gives it a new home folder. */
  checkOut: operation({ ...tip, anew: z.boolean() }, {}),
  check: operation(
    { check: checkSchema, gating: z.boolean(), phase: phaseSchema, retries: z.boolean(), tasks: names.optional() },
    {
      passed: z.boolean(),
      why: z.string(),
      output: z.string(),
      timedOut: z.boolean(),
      /** The rules that would allow its refused requests, and the files that it changed. */
      refused: names,
      changed: names,
    },
  ),
};

export type OperationName = keyof typeof definitions;
export type Input<Name extends OperationName> = z.infer<(typeof definitions)[Name]["params"]>;
export type Output<Name extends OperationName> = z.infer<(typeof definitions)[Name]["result"]>;

export const OPERATIONS: {
  [Name in OperationName]: { params: z.ZodType<Input<Name>>; result: z.ZodType<Output<Name>> };
} = definitions;

export function isOperationName(name: string): name is OperationName {
  return Object.hasOwn(OPERATIONS, name);
}

/** One line of what a member sends while it runs an operation. The last is its result or its failure. */
export const lineSchema = z.union([
  z.object({ events: z.array(bodySchema) }),
  z.object({
    failure: z.object({
      kind: z.enum(["setup", "disk", "explained", "unexpected"]),
      message: z.string(),
      detail: z.string().optional(),
      remedy: z.string().optional(),
    }),
  }),
  z.object({ result: z.unknown() }),
]);
export type Line = z.infer<typeof lineSchema>;
