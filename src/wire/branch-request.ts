import * as z from "zod";

export const hashSchema = z.string().regex(/^([0-9a-f]{40}|[0-9a-f]{64})$/);

export const syncRequestSchema = z.object({
  do: z.literal("sync"),
  id: z.string(),
  /** The user's commit, and the name of its branch for messages. */
  head: hashSchema,
  branch: z.string(),
  /** The user's last real commit, where `head` is one that was made on top of it, such as of uncommitted changes. */
  commit: hashSchema.optional(),
  /** The sandbox's latest commit whose work `head` holds under other hashes, after a squash or a rebase. */
  contained: hashSchema.optional(),
  /** The user made `head` on the sandbox's own branch. The followed branch lacks it, so it does not become the base. */
  keepsBase: z.boolean().optional(),
  /** The runner notes that the commits have changed the backlog, whose new tasks may need the rest of them. */
  bringsTasks: z.boolean().optional(),
});
export type SyncRequest = z.infer<typeof syncRequestSchema>;

/** What the user asks of the sandbox's branch, during a run or outside one. Its commits have been sent before. */
export const branchRequestSchema = z.discriminatedUnion("do", [
  syncRequestSchema,
  /** Runs the checks on a commit, and changes nothing. */
  z.object({ do: z.literal("verify"), id: z.string(), commit: hashSchema }),
  /** Takes a task's changes back off the branch, with those of the later tasks in `also`. */
  z.object({ do: z.literal("reject"), id: z.string(), task: z.string(), why: z.string(), also: z.array(z.string()) }),
]);
export type BranchRequest = z.infer<typeof branchRequestSchema>;
export type RejectRequest = Extract<BranchRequest, { do: "reject" }>;

export const branchAnswerSchema = z.object({
  /**
   * `done`: the branch has moved, or the commit passed. `unchanged`: there was nothing to do. `assigned`: an agent of
   * the run is to resolve it. With any other outcome nothing has changed.
   */
  outcome: z.enum(["done", "unchanged", "assigned", "conflict", "red", "refused"]),
  why: z.string(),
  /** The output of the checks that failed. */
  detail: z.string().optional(),
  /** The checks that passed. */
  passed: z.array(z.string()).optional(),
  /** The later tasks that rest on a rejected one, and would have to go with it. */
  dependants: z.array(z.string()).optional(),
  /** The tasks that depend on a rejected one, and have begun but not landed. */
  begun: z.array(z.string()).optional(),
});
export type BranchAnswer = z.infer<typeof branchAnswerSchema>;
