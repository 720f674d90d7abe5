import * as z from "zod";

/** A change that a human should look at before a merge. */
export const riskyChangeSchema = z.object({
  /**
   * `dependency`: a new one. `source`: packages come from somewhere new. `runs`: it would run on the user's machine
   * or in their CI. `link`: a symbolic link that leaves the tree.
   */
  kind: z.enum(["dependency", "source", "runs", "link"]),
  path: z.string(),
  /** One line, which reads after the path. It quotes the agent's text. */
  what: z.string(),
});
export type RiskyChange = z.infer<typeof riskyChangeSchema>;
