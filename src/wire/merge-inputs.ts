import * as z from "zod";

/** The host writes to this path, so it must stay inside the working tree and outside .git. */
export const innerPathSchema = z
  .string()
  .refine((path) => path.split(/[/\\]/).every((name) => !/^(\.{0,2}|\.git)$/i.test(name)));

/** Each is a path, and the content in base64. */
export const backlogFilesSchema = z.array(z.tuple([innerPathSchema, z.string()]));
export type BacklogFiles = z.infer<typeof backlogFilesSchema>;

/** What a merge needs besides the commits, as it was at the last good commit. */
export const mergeInputsSchema = z.object({
  /** The backlog as the host last sent it, and as it is now with the journal's statuses. */
  backlog: z.object({ path: innerPathSchema, sent: backlogFilesSchema, now: backlogFilesSchema }).optional(),
  /** The risky changes that the runner found in each task's accepted work, which ends at `commit`. */
  flagged: z.array(z.object({ task: z.string(), commit: z.string().regex(/^[0-9a-f]+$/), flags: z.array(z.string()) })),
  /**
   * The latest good commit on which a check was red or absent, or null if there is none. An earlier release's runner
   * does not say.
   */
  lastUnchecked: z
    .string()
    .regex(/^[0-9a-f]+$/)
    .nullable()
    .optional(),
});
export type MergeInputs = z.infer<typeof mergeInputsSchema>;

export function encodeFiles(files: Map<string, Buffer>): BacklogFiles {
  return [...files].map(([path, content]) => [path, content.toString("base64")]);
}

export function decodeFiles(files: BacklogFiles): Map<string, Buffer> {
  return new Map(files.map(([path, base64]) => [path, Buffer.from(base64, "base64")]));
}
