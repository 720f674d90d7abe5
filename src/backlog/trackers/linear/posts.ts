import * as z from "zod";
import type { CommentApi } from "../claims/comments.js";
import { CLAIM_WORD } from "../claims/format.js";
import type { Comment } from "../issue-api.js";
import { type LinearApi, PAGE_INFO } from "./api.js";

export const USER = "{ displayName guest app isMe }";
export const userSchema = z
  .object({ displayName: z.string(), guest: z.boolean(), app: z.boolean(), isMe: z.boolean() })
  .nullable();
/** An outsider's text that came by Slack, Intercom, e-mail or the like has one of these set. */
export const presenceSchema = z.object({}).nullable().transform(Boolean);

const COMMENT = `id body createdAt user ${USER} externalUser { id } botActor { type }`;
const commentSchema = z.object({
  id: z.string(),
  body: z.string(),
  createdAt: z.string(),
  user: userSchema,
  externalUser: presenceSchema,
  botActor: presenceSchema,
});

const COMMENTS = `query Comments($id: String!, $after: String) {
  issue(id: $id) { page: comments(first: 100, after: $after) { nodes { ${COMMENT} } ${PAGE_INFO} } }
}`;
const CLAIMS = `query Claims($filter: CommentFilter!, $after: String) {
  page: comments(filter: $filter, first: 100, after: $after) { nodes { ${COMMENT} issue { identifier } } ${PAGE_INFO} }
}`;
const ADD = "mutation AddComment($input: CommentCreateInput!) { result: commentCreate(input: $input) { success } }";
const EDIT = `mutation EditComment($id: String!, $body: String!) {
  result: commentUpdate(id: $id, input: { body: $body }) { success }
}`;
const DELETE = "mutation DeleteComment($id: String!) { result: commentDelete(id: $id) { success } }";

/** Whose text may reach a prompt: the key's owner, and full members. Bots repeat what strangers tell them. */
export function isMember(user: z.infer<typeof userSchema>, isByBot: boolean): boolean {
  return user !== null && (user.isMe || !(user.guest || user.app || isByBot));
}

export function commentApi(api: LinearApi): CommentApi {
  return {
    connection: api.connection,
    comments: async (id) => oldestFirst(await api.queryAll(COMMENTS, { id }, commentSchema)),
    async findClaims() {
      const filter = { body: { startsWith: CLAIM_WORD }, issue: { team: { key: { eq: api.team } } } };
      const found = await api.queryAll(
        CLAIMS,
        { filter },
        commentSchema.extend({ issue: z.object({ identifier: z.string() }) }),
      );
      const on = (id: string) => oldestFirst(found.filter(({ issue }) => issue.identifier === id));
      return new Map(found.map(({ issue }) => [issue.identifier, on(issue.identifier)]));
    },
    addComment: (issueId, body) => api.mutate(ADD, { input: { issueId, body, doNotSubscribeToIssue: true } }),
    editComment: (_, id, body) => api.mutate(EDIT, { id, body }),
    deleteComment: (_, id) => api.mutate(DELETE, { id }),
  };
}

/** Every sandbox must find the same order, also for two comments of the same millisecond. */
function oldestFirst(comments: z.infer<typeof commentSchema>[]): Comment[] {
  return comments
    .map(({ id, body, createdAt, user, externalUser, botActor }) => ({
      id,
      text: body,
      author: user?.displayName ?? "",
      time: Date.parse(createdAt),
      isTrusted: async () => !externalUser && isMember(user, botActor),
    }))
    .sort((a, b) => a.time - b.time || (a.id < b.id ? -1 : 1));
}
