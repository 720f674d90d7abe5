import * as z from "zod";
import { unlessRefused } from "../failures.js";
import { markerOf } from "../posting.js";
import type { RepositoryApi } from "./api.js";
import { commentSchema, type Post } from "./schemas.js";
import { writerCheck } from "./writers.js";

const reviewSchema = commentSchema.omit({ created_at: true }).extend({ state: z.string() });
const reviewCommentSchema = commentSchema.extend({
  pull_request_review_id: z.number().nullable(),
  in_reply_to_id: z.number().nullish(),
  path: z.string(),
  line: z.number().nullish(),
  diff_hunk: z.string(),
});
type ReviewComment = z.infer<typeof reviewCommentSchema>;

/** Something that a person with write access has said. `isOurs` marks a reply that the runner posted as that person. */
export type Remark = { id: number; author: string; text: string; isOurs: boolean };

/** The comments on one place in the diff. `id` is that of the first, whoever wrote it. */
export type Thread = { id: number; path: string; line: number | undefined; hunk: string; remarks: Remark[] };

/** What people with write access say of a pull request, and our answers. */
export class Reviews {
  private readonly isWriter: (post: Post) => Promise<boolean>;

  constructor(private readonly api: RepositoryApi) {
    this.isWriter = writerCheck(api);
  }

  /** `summaries` are the texts of whole reviews. That of an approval asks for nothing, and is left out. */
  async read(pull: number): Promise<{ threads: Thread[]; summaries: Remark[] }> {
    // In this order, a review that is begun between the two requests cannot pass for a submitted one.
    const comments = await this.reviewComments(pull);
    const reviews = await this.api.getAll(`/pulls/${pull}/reviews`, {}, reviewSchema);
    // The token is the user's, so it also sees the review that they are still writing.
    const drafts = new Set<number | null>(reviews.filter(({ state }) => state === "PENDING").map(({ id }) => id));

    const threads = new Map<number, Thread>();
    for (const comment of comments.filter((one) => !drafts.has(one.pull_request_review_id))) {
      const { path, line, diff_hunk: hunk } = comment;
      const id = threadOf(comment);
      const thread = threads.get(id) ?? { id, path, line: line ?? undefined, hunk, remarks: [] };
      threads.set(id, thread);
      thread.remarks.push(...(await this.remarksIn([comment])));
    }
    const asking = reviews.filter(({ state }) => state === "CHANGES_REQUESTED" || state === "COMMENTED");
    return { threads: [...threads.values()], summaries: await this.remarksIn(asking) };
  }

  /** Posts in a thread, or else in the conversation, unless a post with this marker is there. */
  async reply(pull: number, thread: number | undefined, { marker, body }: { marker: string; body: string }) {
    const { api } = this;
    const path = thread === undefined ? `/issues/${pull}/comments` : `/pulls/${pull}/comments/${thread}/replies`;
    const isPosted = async () => {
      const posts = await (thread === undefined ? api.getAll(path, {}, commentSchema) : this.reviewComments(pull));
      for (const post of posts.filter((one) => markerOf(one.body ?? "") === marker)) {
        // A stranger can copy a marker, and must not be able to silence us by it.
        if (post.user?.type === "Bot" || (await this.isWriter(post))) return true;
      }
      return false;
    };
    const posting = api.connection.write(() => api.send({ method: "POST", path, body: { body } }), isPosted);
    // A thread that was deleted needs no reply.
    await unlessRefused(thread === undefined ? [] : [404], posting);
  }

  private reviewComments(pull: number): Promise<ReviewComment[]> {
    return this.api.getAll(`/pulls/${pull}/comments`, {}, reviewCommentSchema);
  }

  private async remarksIn(posts: (Post & { id: number })[]): Promise<Remark[]> {
    const remarks: Remark[] = [];
    for (const post of posts) {
      const text = post.body ?? "";
      if (!text.trim() || !(await this.isWriter(post))) continue;
      remarks.push({ id: post.id, author: post.user?.login ?? "ghost", text, isOurs: markerOf(text) !== undefined });
    }
    return remarks;
  }
}

function threadOf({ id, in_reply_to_id: first }: ReviewComment): number {
  return first ?? id;
}
