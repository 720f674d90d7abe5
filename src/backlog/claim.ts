import * as z from "zod";

// A sandbox claims a task before it works on it, so that no other sandbox works on it too.

/** Another sandbox's claim on a task. */
export const foreignClaimSchema = z.object({
  sandbox: z.string(),
  state: z.enum(["working", "done", "blocked"]),
  /** The task is done in the other sandbox, and its commits are on this sandbox's branch too. */
  merged: z.boolean().optional(),
});
export type ForeignClaim = z.infer<typeof foreignClaimSchema>;

/** What the other sandboxes have claimed, by task id. */
export type ForeignClaims = Map<string, ForeignClaim>;
