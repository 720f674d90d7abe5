import * as z from "zod";

/** The repository on GitHub to which `up --pr` pushes, and the one branch that it may write there. */
export const pullTargetSchema = z.object({
  site: z.object({ url: z.string(), repository: z.string() }),
  branch: z.string(),
});
export type PullTarget = z.infer<typeof pullTargetSchema>;

export const pullSpecSchema = pullTargetSchema.extend({
  /** The sandbox's name. */
  name: z.string(),
  /** The branch to merge into. Without it, that is the repository's default branch. */
  base: z.string().optional(),
  /** How often one pull request's review comments and failed CI runs may become tasks. */
  rounds: z.number(),
  /** What the user's machine goes by when it flags a change. */
  filesThatRun: z.record(z.string(), z.array(z.string())),
  npmRegistry: z.string().optional(),
});
export type PullSpec = z.infer<typeof pullSpecSchema>;

export const pullStatusSchema = z.object({
  /** These three are missing until there is a pull request. `commit` is the tip of the branch on GitHub. */
  number: z.number().optional(),
  url: z.string().optional(),
  commit: z.string().optional(),
  /** What keeps it from being current, each with what to do. */
  problems: z.array(z.string()),
});
export type PullStatus = z.infer<typeof pullStatusSchema>;
