import * as z from "zod";

const entries = z.record(z.string(), z.unknown());

/** The user's skills and plugins, as they are to be in the agent's home folder. */
export const extensionsSchema = z.object({
  /** It changes when any skill or plugin does. */
  hash: z.string(),
  /** These paths are relative to the home folder. Each folder is replaced as a whole. */
  folders: z.array(z.string()),
  /** Claude Code's own records, by plugin and by marketplace. */
  installed: entries,
  enabled: entries,
  marketplaces: entries,
});
export type Extensions = z.infer<typeof extensionsSchema>;
