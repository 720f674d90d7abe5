import * as z from "zod";

/** What a step downloads, to be shared between a project's sandboxes. Its script also accepts the argument `fetch`. */
export const stepCacheSchema = z.strictObject({
  /** Below the agent's home folder. */
  folders: z.array(z.string().regex(/^(?!.*\.\.)[\w.][\w./-]*$/, "expected a path below the home folder")),
  /** Globs, at any depth, of all the files that decide what `fetch` does. */
  inputs: z.array(z.string().min(1)),
});

/**
 * A setup step that a layer brings: a script in the image, run as `agent` in the workspace with one argument.
 * `check` exits 0 where nothing is needed, `run` does the work, and `reset` discards the step's data.
 */
export const stepSchema = z.object({
  name: z.string(),
  script: z.string(),
  /** It starts a server, so it is also checked before each iteration and its checks. */
  service: z.boolean(),
  /** Its script accepts the argument `reset`, with which it is called after a rollback. */
  resets: z.boolean(),
  /** It needs no other step, so it may run in parallel with the independent steps next to it. */
  independent: z.boolean().optional(),
  cache: stepCacheSchema.optional(),
});
export type Step = z.infer<typeof stepSchema>;
