import * as z from "zod";
import { hashSchema } from "./branch-request.js";
import { oidSchema } from "./lfs.js";
import { innerPathSchema, mergeInputsSchema } from "./merge-inputs.js";
import { runAccessSchema } from "./spec.js";

const activeRunSchema = z.object({
  /** Run 0 is setup alone, or an audit. */
  run: z.number(),
  /** The `seq` of the event that started or resumed it. */
  since: z.number(),
  watches: z.boolean().optional(),
  /** Where its tasks come from. A runner that does not say takes no `reread` or `retry`. */
  source: z.object({ from: z.enum(["files", "tracker", "prompt"]), label: z.string() }).optional(),
  /** A runner of version 1 of the protocol does not say. */
  access: runAccessSchema.optional(),
  /** The names of the services that it started with, if it has any. */
  services: z.array(z.string()).optional(),
});
export type ActiveRun = z.infer<typeof activeRunSchema>;

export const runnerStateSchema = z.object({ active: activeRunSchema.optional() });
export type RunnerState = z.infer<typeof runnerStateSchema>;

/** What the sandbox has from the host already, so that only the rest is sent. */
export const inventorySchema = z.object({
  workspace: z
    .object({
      base: hashSchema,
      /** The tip of the sandbox's branch. Only worker 1 knows it. */
      good: hashSchema.optional(),
      head: hashSchema.optional(),
      follows: z.string().optional(),
      /** The commit that was last offered for a sync. */
      offered: hashSchema.optional(),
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

/**
 * Where `pack` is set, a git pack follows. Refs are named as below refs/sandbox/NAME/. For worker 1, `good` is the tip
 * of the sandbox's branch, and for another it is the commit on which its own work rests.
 */
export const exportSchema = z.object({
  base: hashSchema.optional(),
  good: hashSchema.optional(),
  refs: z.record(z.string().regex(/^(head|wip|rescue\/[\w-]+)$/), hashSchema),
  /** The uncommitted changes are nothing but statuses that the runner wrote back. */
  onlyBacklog: z.boolean(),
  feedback: z.string(),
  /** The files of a backlog that is in no commit. */
  backlog: z.array(z.object({ path: innerPathSchema, base64: z.string() })).optional(),
  handover: mergeInputsSchema.optional(),
  pack: z.boolean(),
  /** The Git LFS objects that the sandbox has. */
  lfs: z.array(oidSchema).optional(),
});
export type Export = z.infer<typeof exportSchema>;
