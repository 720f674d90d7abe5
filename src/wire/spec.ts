import * as z from "zod";
import { siteOf, trackerNameSchema } from "../backlog/trackers/registry.js";
import { agentSpecSchema, modelUserSchema } from "./agent-spec.js";
import { branchRequestSchema } from "./branch-request.js";
import { memberLinkSchema } from "./members.js";
import { pullSpecSchema, pullTargetSchema } from "./pull-request.js";
import { serviceSchema } from "./services.js";
import { stepSchema } from "./setup-step.js";
import { notifySchema } from "./webhooks.js";

/** Times are in milliseconds, cost in US dollars, and `reserve` is the share of the subscription to leave. */
export const limitsSchema = z.object({
  iterations: z.number(),
  time: z.number(),
  iterationTime: z.number(),
  idle: z.number(),
  cost: z.number(),
  /** Input and output together, cached ones included. */
  tokens: z.number().optional(),
  attempts: z.number(),
  stalls: z.number(),
  /** How often a task may be sent back because another landed first. An earlier release did not have it. */
  conflicts: z.number().optional(),
  cooldown: z.number(),
  reserve: z.number(),
  /** Whether a subscription may go on as paid extra usage at its limit. */
  extraUsage: z.boolean().optional(),
});
export type Limits = z.infer<typeof limitsSchema>;

export const checkSchema = z.object({
  name: z.string(),
  run: z.string(),
  /** With no globs, a check covers every file. */
  when: z.array(z.string()),
  timeout: z.number(),
  /** The check was only inferred from the project's CI file, so it is dropped if it is red at the start. */
  inferred: z.boolean().optional(),
  /** It runs where the agent has worked, and not in the checker. */
  in: z.literal("workspace").optional(),
});
export type Check = z.infer<typeof checkSchema>;

export const DEFAULT_CHECK_TIMEOUT_MS = 15 * 60_000;
export const DEFAULT_CONFLICT_LIMIT = 5;

export const sentFileSchema = z.object({
  path: z.string(),
  base64: z.string(),
  executable: z.boolean(),
  /** The runner notes a carried file's blob in the base on which its job starts, or null if that has none. */
  committed: z.string().nullable().optional(),
});
export type SentFile = z.infer<typeof sentFileSchema>;

export const filesSpecSchema = z.object({
  from: z.literal("files"),
  path: z.string(),
  files: z.array(sentFileSchema),
  /** By path, their blobs in the user's latest commit. It tells a sync which of them the user has changed since. */
  committed: z.array(z.tuple([z.string(), z.string()])).optional(),
  /** By id, the `reopened` of each task that has one. */
  reopened: z.array(z.tuple([z.string(), z.string()])).optional(),
});

export const trackerRefSchema = z.object({
  from: trackerNameSchema,
  /** Whatever holds the issues: a repository, a project or a team. */
  repository: z.string(),
  /** It is missing for the public service. */
  url: z.string().optional(),
});
export type TrackerRef = z.infer<typeof trackerRefSchema>;

const trackerSourceSchema = trackerRefSchema.extend({
  labels: z.object({ include: z.array(z.string()), exclude: z.array(z.string()) }),
  close: z.enum(["runner", "human"]),
});
export type TrackerSource = z.infer<typeof trackerSourceSchema>;

const sourceSpecSchema = z.discriminatedUnion("from", [
  filesSpecSchema,
  trackerSourceSchema,
  z.object({ from: z.literal("prompt"), completion: z.array(z.string()) }),
]);
export type SourceSpec = z.infer<typeof sourceSpecSchema>;

export function isTrackerSource(source: SourceSpec): source is TrackerSource {
  return source.from !== "files" && source.from !== "prompt";
}

export function trackerOf(source: SourceSpec): TrackerRef | undefined {
  return isTrackerSource(source) ? trackerRefSchema.parse(source) : undefined;
}

export function sourceLabel(source: SourceSpec): string {
  if (source.from === "files") return source.path;
  return isTrackerSource(source) ? trackerLabel(source) : "none";
}

/** Such as github.com/acme/shop. */
export function trackerLabel(tracker: TrackerRef): string {
  return `${siteOf(tracker).url.replace("https://", "")}/${tracker.repository}`;
}

export const promptNameSchema = z.enum(["work", "finish", "pick", "accept", "confirm", "judge", "review"]);
export type Prompts = Record<z.infer<typeof promptNameSchema>, string>;

/** What a run does about a check that is red before any change. */
export const onRedSchema = z.enum(["stop", "continue"]);
export type OnRed = z.infer<typeof onRedSchema>;

/** All that `decide` needs besides the events. */
export const runPolicySchema = z.object({
  limits: limitsSchema,
  /** The ids of the tasks to work on. Empty means all. */
  only: z.array(z.string()),
  pick: z.enum(["order", "agent"]),
  reviewEvery: z.number().optional(),
  /** With --watch: the time between two looks at a backlog that has nothing to do. */
  watch: z.number().optional(),
  /** If it is missing, the run continues past a red check. */
  onRed: onRedSchema.optional(),
  /** How many workers take tasks. If it is missing, one does. */
  parallel: z.number().optional(),
  /** How long the run waits for a member that has stopped, on an engine that restarts members by itself. */
  lostGrace: z.number().optional(),
});
export type RunPolicy = z.infer<typeof runPolicySchema>;

const loopSpecSchema = z.object({
  job: z.literal("loop"),
  source: sourceSpecSchema,
  policy: runPolicySchema,
  prompts: z.record(promptNameSchema, z.string()),
  /** Whether blocked tasks are reopened. */
  retry: z.boolean().optional(),
  agent: agentSpecSchema,
  /** It takes over while the agent is at its usage limit. */
  fallback: agentSpecSchema.optional(),
  /** The agent's model for a task's last attempt. */
  escalate: z.string().optional(),
  reviewer: agentSpecSchema,
  reviewEach: z.boolean(),
  /** Whether the reviewer is asked about a task that the agent declares done without a change. */
  confirm: z.boolean(),
  /** The text with which a reviewer compares the work. */
  specification: z.string().optional(),
  checks: z.array(checkSchema),
  protect: z.array(z.string()),
  /** With --pr. */
  pull: pullSpecSchema.optional(),
});
export type LoopSpec = z.infer<typeof loopSpecSchema>;

const auditSpecSchema = z.object({
  job: z.literal("audit"),
  reviewer: agentSpecSchema,
  limits: limitsSchema,
  angles: z.array(z.object({ name: z.string(), prompt: z.string() })),
});
export type AuditSpec = z.infer<typeof auditSpecSchema>;

/** Turns a specification into a backlog for a file of this name. The audit's prompts still lack that backlog. */
const draftSpecSchema = z.object({
  job: z.literal("draft"),
  agent: agentSpecSchema,
  prompt: z.string(),
  file: z.string(),
  audit: auditSpecSchema,
});
export type DraftSpec = z.infer<typeof draftSpecSchema>;

/** Answers the spec's `request` outside a run. A tracker is given where a rejected task's issue is to be reopened. */
const branchJobSchema = z.object({
  job: z.literal("branch"),
  checks: z.array(checkSchema),
  tracker: trackerSourceSchema.optional(),
});
export type BranchJob = z.infer<typeof branchJobSchema>;

/** The environment of the agent's processes. It holds placeholders, never a credential. */
export const agentEnvironmentSchema = z.object({
  env: z.record(z.string(), z.string()),
  cas: z.array(z.string()),
  gitConfig: z.array(z.tuple([z.string(), z.string()])),
});
export type AgentEnvironment = z.infer<typeof agentEnvironmentSchema>;

/** This sandbox and the others of its repository and engine. `place` identifies that pair in claims on a tracker. */
const neighboursSchema = z.object({ name: z.string(), existing: z.array(z.string()), place: z.string() });
export type Neighbours = z.infer<typeof neighboursSchema>;

/** What a run needs of the proxy, whatever the config and the flags say by the time that a second `up` joins it. */
export const runAccessSchema = z.object({
  agents: z.array(modelUserSchema),
  /** The repository whose issues are the backlog. */
  tracker: trackerRefSchema.optional(),
  pull: pullTargetSchema.optional(),
  layerHosts: z.array(z.string()),
  /** The host and header of each model credential, and the variables that they came from. It holds no value. */
  credentials: z.array(z.string()),
  variables: z.array(z.string()),
});
export type RunAccess = z.infer<typeof runAccessSchema>;

export const runSpecSchema = z.object({
  access: runAccessSchema.optional(),
  /** The runner's identity at the proxy. */
  runnerToken: z.string(),
  /** Like the token, a credential: never store or print it. */
  notify: notifySchema.optional(),
  /** It is missing in a Compose project. */
  neighbours: neighboursSchema.optional(),
  /** The members besides worker 1. Without a checker, every check runs in the workspace. */
  members: z.array(memberLinkSchema).optional(),
  /** It is answered before anything else. Setup alone takes only a sync that needs no check. */
  request: branchRequestSchema.optional(),
  steps: z.array(stepSchema),
  services: z.array(serviceSchema).optional(),
  /** A hash of everything that decides the steps' downloads, other than the project's files. */
  cacheKey: z.string().optional(),
  setup: z.array(z.string()),
  carry: z.array(sentFileSchema),
  work: z.discriminatedUnion("job", [
    loopSpecSchema,
    auditSpecSchema,
    draftSpecSchema,
    branchJobSchema,
    z.object({ job: z.literal("setup") }),
  ]),
});
export type RunSpec = z.infer<typeof runSpecSchema>;
