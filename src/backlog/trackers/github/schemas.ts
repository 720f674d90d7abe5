import * as z from "zod";

/** Null for an account that was deleted. */
const author = z.object({ login: z.string(), type: z.string() }).nullable();

const postSchema = z.object({
  user: author,
  author_association: z.string().optional(),
  body: z.string().nullish(),
});
export type Post = z.infer<typeof postSchema>;

export const commentSchema = postSchema.extend({ id: z.number(), created_at: z.string() });

export const issueSchema = postSchema.extend({
  number: z.number(),
  title: z.string(),
  state: z.string(),
  state_reason: z.string().nullish(),
  labels: z.array(z.union([z.string(), z.object({ name: z.string().default("") }).transform(({ name }) => name)])),
  comments: z.number(),
  updated_at: z.string(),
  repository_url: z.string(),
  /** `blocked_by` counts the open blockers. An older Enterprise Server has no such links. */
  issue_dependencies_summary: z.object({ blocked_by: z.number(), total_blocked_by: z.number() }).nullish(),
  pull_request: z.unknown().optional(),
});
export type Issue = z.infer<typeof issueSchema>;

export const permissionSchema = z.object({ permission: z.string() });
