import * as z from "zod";
import type { CommentApi } from "../claims/comments.js";
import { CLAIM_WORD } from "../claims/format.js";
import { unlessRefused } from "../failures.js";
import type { Comment } from "../issue-api.js";
import { byNumber } from "../references.js";
import { accountSchema, type WriterCheck } from "./accounts.js";
import { markdownSchema, plainDocument } from "./adf.js";
import type { JiraApi } from "./api.js";
import { quoted, searchKeys } from "./search.js";

const commentSchema = z.object({ id: z.string(), author: accountSchema, body: markdownSchema, created: z.string() });
const pageSchema = z
  .object({ total: z.number(), comments: z.array(commentSchema) })
  .transform(({ total, comments }) => ({ total, entries: comments }));

/** Without this, a service desk would mail the comment to its customer. Other projects ignore it. */
const INTERNAL = [{ key: "sd.public.comment", value: { internal: true } }];

export function commentApi(api: JiraApi, isWriter: WriterCheck): CommentApi {
  async function comments(key: string): Promise<Comment[]> {
    return (await api.readAll(`/issue/${key}/comment`, pageSchema))
      .map(({ id, author, body, created }) => ({
        id,
        text: body,
        author: author?.displayName ?? "",
        time: Date.parse(created),
        isTrusted: () => isWriter(author),
      }))
      .sort((a, b) => a.time - b.time || byNumber(a, b));
  }

  return {
    connection: api.connection,
    comments,
    async findClaims() {
      const found = new Map<string, Comment[]>();
      // The inner quotes make it a search for the phrase.
      for (const key of await searchKeys(api, `comment ~ ${quoted(quoted(CLAIM_WORD))}`)) {
        found.set(key, (await unlessRefused([404], comments(key))) ?? []);
      }
      return found;
    },
    addComment: (key, text) =>
      api.send("POST", `/issue/${key}/comment`, { body: plainDocument(text), properties: INTERNAL }),
    editComment: (key, id, text) => api.send("PUT", `/issue/${key}/comment/${id}`, { body: plainDocument(text) }),
    deleteComment: (key, id) => api.send("DELETE", `/issue/${key}/comment/${id}`),
  };
}
