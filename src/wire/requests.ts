import * as z from "zod";
import { proofSchema } from "../providers/credential-test.js";
import { extensionsSchema } from "./extensions.js";
import { oidSchema } from "./lfs.js";
import { handoverSchema, innerPathSchema } from "./merge-inputs.js";
import { agentEnvironmentSchema, filesSpecSchema, runSpecSchema } from "./spec.js";
import { notifySchema } from "./webhooks.js";

// The controller sends the runner one line of JSON, and gets one back. A stream may follow either.

export const hashSchema = z.string().regex(/^([0-9a-f]{40}|[0-9a-f]{64})$/);

const history = { head: hashSchema, shallow: z.array(hashSchema) };

/** A git pack follows each of the first four, and a tar archive the others. */
const deliverySchema = z.discriminatedUnion("ask", [
  z.object({ ask: z.literal("receive"), ...history, branch: z.string(), follows: z.string().optional() }),
  z.object({ ask: z.literal("advance"), ...history }),
  z.object({ ask: z.literal("adopt"), ...history, follows: z.string() }),
  z.object({ ask: z.literal("submodule"), ...history, path: z.string() }),
  z.object({ ask: z.literal("lfs") }),
  z.object({ ask: z.literal("extensions"), extensions: extensionsSchema }),
]);
export type Delivery = z.infer<typeof deliverySchema>;

export function isDelivery(request: Request): request is Delivery {
  return deliverySchema.options.some(({ shape }) => shape.ask.value === request.ask);
}

export const receiptSchema = z.object({ refused: z.string().optional() });

export const backlogReceiptSchema = receiptSchema.extend({ isNew: z.boolean().optional() });
export type BacklogReceipt = z.infer<typeof backlogReceiptSchema>;

/** What is uncommitted in a mounted tree, and whether an interrupted run may have left it. */
export const surveySchema = z.object({ uncommitted: z.array(z.string()), resumes: z.boolean() });

export const inventorySchema = z.object({
  workspace: z
    .object({
      base: hashSchema,
      head: hashSchema.optional(),
      follows: z.string().optional(),
      submodules: z.record(z.string(), hashSchema),
    })
    .optional(),
  lfs: z.array(oidSchema),
  /** With --mount, the last commit that reached the host's branch. */
  published: hashSchema.optional(),
  /** The hash of the user's skills and plugins. */
  extensions: z.string().optional(),
});
export type Inventory = z.infer<typeof inventorySchema>;

export const requestSchema = z.discriminatedUnion("ask", [
  ...deliverySchema.options,
  z.object({ ask: z.literal("inventory") }),
  z.object({ ask: z.literal("survey"), ignored: z.array(z.string()), patterns: z.string(), sent: z.array(z.string()) }),
  z.object({ ask: z.literal("state") }),
  z.object({ ask: z.literal("vitals"), have: z.array(hashSchema) }),
  z.object({ ask: z.literal("prepare"), surroundings: agentEnvironmentSchema }),
  z.object({ ask: z.literal("start"), spec: runSpecSchema }),
  /** For a controller that cannot start a process in the container. An export request and its reply follow. */
  z.object({ ask: z.literal("export") }),
  /** For the same. A tar archive of these Git LFS objects follows the reply. */
  z.object({ ask: z.literal("large-files"), oids: z.array(oidSchema) }),
  z.object({ ask: z.literal("prove"), proof: proofSchema }),
  /** Tries the way to each webhook. A run that is going on takes them in place of its own. */
  z.object({ ask: z.literal("notify"), notify: notifySchema, runnerToken: z.string() }),
  /** For a run that watches: the backlog as it now is on this branch of the host. */
  z.object({ ask: z.literal("backlog"), source: filesSpecSchema, branch: z.string().optional() }),
  z.object({ ask: z.literal("stop"), now: z.boolean() }),
  /** The journal's lines follow the reply, until the run ends. */
  z.object({ ask: z.literal("follow"), run: z.number() }),
]);
export type Request = z.infer<typeof requestSchema>;

export const runnerStateSchema = z.object({
  /** The commit that the workspace started from, once there is one. */
  base: z.string().optional(),
  /** The run that is going on, and the `seq` of the event that started or resumed it. */
  active: z.object({ run: z.number(), since: z.number(), watches: z.boolean().optional() }).optional(),
});
export type RunnerState = z.infer<typeof runnerStateSchema>;

export const runnerVitalsSchema = z.object({ oomKills: z.number().nullable(), unfetched: z.number().nullable() });
export type RunnerVitals = z.infer<typeof runnerVitalsSchema>;

/** Asked of a process of its own, so that it works where no runner is running. */
export const exportRequestSchema = z.object({
  have: z.array(hashSchema),
  /** `commits` leaves out what is uncommitted, and `checked` all but the last good commit. */
  scope: z.enum(["all", "commits", "checked"]).default("all"),
});
export type ExportScope = z.infer<typeof exportRequestSchema>["scope"];

/** The reply to that. Where `pack` is set, a git pack follows. Refs are named as below refs/sandbox/NAME/. */
export const exportSchema = z.object({
  base: hashSchema.optional(),
  good: hashSchema.optional(),
  refs: z.record(z.string().regex(/^(head|wip|rescue\/[\w-]+)$/), hashSchema),
  /** The uncommitted changes are nothing but statuses that the runner wrote back. */
  onlyBacklog: z.boolean(),
  feedback: z.string(),
  /** The files of a backlog that is in no commit. */
  backlog: z.array(z.object({ path: innerPathSchema, base64: z.string() })).optional(),
  handover: handoverSchema.optional(),
  pack: z.boolean(),
  /** The Git LFS objects that the sandbox has. */
  lfs: z.array(oidSchema).optional(),
});
export type Export = z.infer<typeof exportSchema>;

export const refusalSchema = z.object({ error: z.string() });
