import * as z from "zod";

/** Null for an account that was deleted. */
const author = z.object({ login: z.string(), type: z.string() }).nullable();

export const commentSchema = z.object({
  user: author,
  author_association: z.string().optional(),
  body: z.string().nullish(),
});
export type Comment = z.infer<typeof commentSchema>;

export const issueSchema = commentSchema.extend({
  number: z.number(),
  title: z.string(),
  state: z.string(),
  state_reason: z.string().nullish(),
  labels: z.array(z.union([z.string(), z.object({ name: z.string().default("") }).transform(({ name }) => name)])),
  comments: z.number(),
  updated_at: z.string(),
  pull_request: z.unknown().optional(),
});
export type Issue = z.infer<typeof issueSchema>;

export const permissionSchema = z.object({ permission: z.string() });
