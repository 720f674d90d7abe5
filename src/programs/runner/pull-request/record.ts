import * as z from "zod";
import { readStored } from "../../../base/stored.js";
import type { PullTarget } from "../../../wire/pull-request.js";

/** A task that answers review comments or a failed CI run. */
const followUpSchema = z.object({
  task: z.string(),
  title: z.string(),
  /** It is kept until the task has a result, so that a kill cannot lose the task. */
  body: z.string().optional(),
  /** What it answers. Nothing with one of these keys becomes a task again. */
  keys: z.array(z.string()),
  /** Where the reply goes. Without a thread, that is the pull request's conversation. */
  thread: z.number().optional(),
  /** The marker of the last reply. */
  replied: z.string().optional(),
});
export type FollowUp = z.infer<typeof followUpSchema>;

const knownPullSchema = z.object({
  number: z.number(),
  url: z.string(),
  /** The last run in which it was open. */
  run: z.number(),
  rounds: z.number(),
  followUps: z.array(followUpSchema),
});
export type KnownPull = z.infer<typeof knownPullSchema>;

const recordSchema = z.object({
  v: z.literal(1),
  /** The address of the repository that the rest is about. */
  repository: z.string(),
  /** The runner's last push, and one that it has begun since. */
  pushed: z.string().optional(),
  pushing: z.string().optional(),
  /** The last tip on GitHub that someone else has pushed. */
  theirs: z.string().optional(),
  /** The last tip on GitHub, whoever has pushed it. It stays when the branch is deleted. */
  latest: z.string().optional(),
  pull: knownPullSchema.optional(),
});

/** What the runner knows of the pull request. It outlasts a run, and so is in no journal. */
export type PullRecord = z.infer<typeof recordSchema>;

export function readPullRecord(file: string, { site }: PullTarget): PullRecord {
  const repository = `${site.url}/${site.repository}`.toLowerCase();
  const stored = readStored(file, recordSchema);
  return stored?.repository === repository ? stored : { v: 1, repository };
}
