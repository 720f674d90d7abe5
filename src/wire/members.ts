import * as z from "zod";

/**
 * A container in which the runner works on a clone: a worker by its number, or the checker, in which no agent works.
 * The runner of worker 1 is also the coordinator, which owns the journal, the backlog and the branch.
 */
export const memberSchema = z.union([z.int().min(1), z.literal("checker")]);
export type Member = z.infer<typeof memberSchema>;

export const MOST_WORKERS = 16;

/** Every member but worker 1 takes the coordinator's requests on this port, from whoever first sends its secret. */
export const MEMBER_PORT = 31280;

/** How the coordinator reaches another member. The secret is a credential: never store or print it. */
export const memberLinkSchema = z.object({ member: memberSchema, address: z.string(), secret: z.string() });
export type MemberLink = z.infer<typeof memberLinkSchema>;

export function memberName(member: Member): string {
  return member === "checker" ? "the checker" : `worker ${member}`;
}
