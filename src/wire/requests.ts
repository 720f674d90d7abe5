import * as z from "zod";
import { branchRequestSchema, hashSchema } from "./branch-request.js";
import { credentialTestSchema, testOutputSchema } from "./credential-test.js";
import { extensionsSchema } from "./extensions.js";
import { oidSchema } from "./lfs.js";
import { portSchema } from "./ports.js";
import { exportSchema, inventorySchema, runnerStateSchema } from "./replies.js";
import { serviceStateSchema } from "./services.js";
import { agentEnvironmentSchema, filesSpecSchema, runSpecSchema } from "./spec.js";
import { answeredSchema, backlogChangesSchema, toldSchema } from "./steering.js";
import { notifySchema, unreachableSchema } from "./webhooks.js";

/** `status` is what a user runs when the runner is stuck, so it must not wait long. */
const STATUS_MS = 10_000;
const SHORT_MS = 3 * 60_000;
/** These wait for a very large repository to be packed or checked out, or for a setup to end. */
const LONG_MS = 30 * 60_000;

function request<Params extends z.ZodRawShape, Reply>(params: Params, reply: z.ZodType<Reply>, deadlineMs: number) {
  return { params: z.object(params), reply, deadlineMs };
}

const empty = z.object({});
const found = z.object({ found: z.boolean() });
const receipt = z.object({ refused: z.string().optional() });
const history = { head: hashSchema, shallow: z.array(hashSchema) };
const commits = z.array(hashSchema);

const definitions = {
  // These only read, so a runner that is started over a stopped sandbox's volumes answers them too.

  state: request({}, runnerStateSchema, SHORT_MS),
  /** `have` are the tips that the host has. */
  vitals: request(
    { have: commits },
    z.object({
      oomKills: z.number().nullable(),
      unfetched: z.number().nullable(),
      services: z.array(serviceStateSchema).optional(),
    }),
    STATUS_MS,
  ),
  /** When each run began, in order, and the agents' notes. */
  history: request({}, z.object({ runStarts: z.array(z.string()), feedback: z.string() }), SHORT_MS),
  /** The run's journal so far follows the reply. */
  journal: request({ run: z.int() }, found, SHORT_MS),
  /** The run's journal follows the reply, until the run ends. */
  follow: request({ run: z.int() }, empty, SHORT_MS),
  /** All that one agent process printed follows the reply. */
  transcript: request({ run: z.int(), call: z.int() }, found, SHORT_MS),
  /**
   * A git pack of what the host lacks follows the reply. The scope `commits` leaves out what is uncommitted, and
   * `checked` all but the last good commit.
   */
  export: request({ have: commits, scope: z.enum(["all", "commits", "checked"]) }, exportSchema, LONG_MS),
  /** A tar archive of these Git LFS objects follows the reply. */
  exportLfs: request({ oids: z.array(oidSchema) }, empty, SHORT_MS),

  // These bring the project into each member. A git pack follows clone, commits, adopt and submodule, and a tar archive
  // lfs and extensions.

  /** `secret` is that of the member's link to the coordinator. */
  prepare: request({ environment: agentEnvironmentSchema, secret: z.string().optional() }, inventorySchema, LONG_MS),
  /** What the member has from the host. Unlike `prepare`, it changes nothing. */
  inventory: request({}, inventorySchema, SHORT_MS),
  clone: request({ ...history, branch: z.string(), follows: z.string().optional() }, receipt, LONG_MS),
  /** Gives the coordinator the commits that a request about the branch names. It is safe during a run. */
  commits: request(history, receipt, LONG_MS),
  adopt: request({ ...history, follows: z.string() }, receipt, LONG_MS),
  submodule: request({ ...history, path: z.string() }, receipt, LONG_MS),
  lfs: request({}, receipt, LONG_MS),
  extensions: request({ extensions: extensionsSchema }, receipt, LONG_MS),
  /** What is uncommitted in a mounted tree, and whether an interrupted run may have left it. */
  uncommitted: request(
    { ignored: z.array(z.string()), patterns: z.string(), sent: z.array(z.string()) },
    z.object({ uncommitted: z.array(z.string()), resumes: z.boolean() }),
    LONG_MS,
  ),

  // These start and steer a run.

  testCredential: request({ test: credentialTestSchema }, testOutputSchema, SHORT_MS),
  /** Tries the way to each webhook. A run that is going on takes them in place of its own. */
  notify: request({ notify: notifySchema, runnerToken: z.string() }, unreachableSchema, SHORT_MS),
  start: request({ spec: runSpecSchema }, runnerStateSchema, LONG_MS),
  /** For the run that is going on: the backlog as it now is on this branch of the host. */
  backlog: request(
    { source: filesSpecSchema, branch: z.string().optional() },
    receipt.extend({ isNew: z.boolean().optional(), changes: backlogChangesSchema.optional() }),
    SHORT_MS,
  ),
  /** Has the run read its tracker now. */
  reread: request({}, z.object({ changes: backlogChangesSchema.optional() }), SHORT_MS),
  /** Reopens these blocked tasks of the run that is going on, or all of them. */
  retry: request({ only: z.array(z.string()) }, receipt.extend({ reopened: z.array(z.string()) }), SHORT_MS),
  /** These two are for the last run, whether or not it is going on. The reader of a stopped sandbox takes them too. */
  tell: request({ text: z.string(), task: z.string().optional() }, toldSchema, LONG_MS),
  answer: request({ text: z.string(), task: z.string() }, answeredSchema, LONG_MS),
  /** Queues a request for the run that is going on. Its answer is an event of that run's journal. */
  branch: request({ request: branchRequestSchema }, receipt, SHORT_MS),
  /** Takes a request back. `isWithdrawn` is false where it has been answered, or its job is over. */
  withdraw: request({ id: z.string() }, z.object({ isWithdrawn: z.boolean() }), SHORT_MS),
  stop: request({ now: z.boolean() }, empty, SHORT_MS),

  // These forward a member's ports.

  /** The ports that have a server on the member's loopback. */
  ports: request({}, z.object({ ports: z.array(z.number()) }), SHORT_MS),
  /** One connection to such a port. Its bytes follow the request and the reply, and each direction ends by itself. */
  tunnel: request({ port: portSchema }, found, SHORT_MS),

  // The coordinator asks these of the other members.

  /** Runs one of the runner's operations. Its events and then its result follow the reply, as lines of JSON. */
  operate: request({ name: z.string(), params: z.unknown() }, empty, LONG_MS),
  /** A git pack of these commits, without the history of those in `have`, follows the reply. */
  pack: request({ want: commits, have: commits }, empty, LONG_MS),
  /** A git pack follows. */
  unpack: request({}, receipt, LONG_MS),
  /** On a cluster: the job is over, so the member may end. */
  release: request({}, empty, STATUS_MS),
};

export type RequestName = keyof typeof definitions;
export type UploadName = "clone" | "commits" | "adopt" | "submodule" | "lfs" | "extensions";
export type Params<Name extends RequestName> = z.infer<(typeof definitions)[Name]["params"]>;
export type Reply<Name extends RequestName> = z.infer<(typeof definitions)[Name]["reply"]>;
export type ExportScope = Params<"export">["scope"];

/** All that the controller can ask of the runner. `deadlineMs` is how long it waits for the reply. */
export const REQUESTS: {
  [Name in RequestName]: { params: z.ZodType<Params<Name>>; reply: z.ZodType<Reply<Name>>; deadlineMs: number };
} = definitions;

export function isRequestName(name: string): name is RequestName {
  return Object.hasOwn(REQUESTS, name);
}
