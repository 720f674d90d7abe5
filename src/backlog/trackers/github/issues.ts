import * as z from "zod";
import { UsageError } from "../../../base/errors.js";
import { escapeGitHubTriggers } from "../../../base/github-text.js";
import { inertBlock } from "../../files/markdown/inert.js";
import { plainLine } from "../../files/text.js";
import type { NewTask, Task } from "../../task.js";
import { RepositoryApi } from "./api.js";
import { ClaimLabels } from "./claims.js";
import { issueLister, type Labels } from "./list.js";
import { markerOf, posting } from "./posting.js";
import { type Comment, commentSchema, issueSchema } from "./shapes.js";
import type { Route } from "./transport.js";
import { requireWriteAccess } from "./write-access.js";
import { writersOf } from "./writers.js";

export type IssuesOptions = Route & { repository: string; labels: Labels };

/** A repository's issues as a backlog. Every write is safe to repeat after a crash. */
export type Issues = {
  /** The open issues with one of the labels. A failure throws: it never gives an empty list. */
  list(): Promise<Task[]>;
  comment(id: string, text: string): Promise<void>;
  close(id: string, comment: string): Promise<void>;
  create(task: NewTask): Promise<void>;
  requireWriteAccess(): Promise<void>;
  /** Ends all the claims of one sandbox. */
  releaseAll(holder: string): Promise<void>;
  dispose(): Promise<void>;
};

const MAX_TITLE = 250;

export function openIssues({ repository, labels, ...route }: IssuesOptions): Issues {
  const api = new RepositoryApi(repository, route);
  const isWriter = writersOf(api);

  /** A stranger can copy a marker, and must not be able to silence us by it. An app's token posts as a bot. */
  async function oursAmong(texts: Comment[]): Promise<Comment[]> {
    const ours = [];
    for (const text of texts)
      if (markerOf(text.body) && (text.user?.type === "Bot" || (await isWriter(text)))) ours.push(text);
    return ours;
  }

  async function comment(id: string, text: string): Promise<void> {
    const path = `${issuePath(id)}/comments`;
    const { marker, body } = posting(text);
    const isPosted = async () =>
      markerOf((await oursAmong(await api.getAll(path, {}, commentSchema))).at(-1)?.body) === marker;
    await api.write({ method: "POST", path, body: { body } }, isPosted);
  }

  async function close(id: string, text: string): Promise<void> {
    const path = issuePath(id);
    await comment(id, text);
    const isClosed = async () => (await api.get(path, issueSchema)).state === "closed";
    await api.write({ method: "PATCH", path, body: { state: "closed", state_reason: "completed" } }, isClosed);
  }

  async function create(task: NewTask): Promise<void> {
    // What we file is read back as a maintainer's text, so no Verify line or dependency may be live in it.
    const text = inertBlock(task.body).replace(/\b(blocked|depends) (?=by|on)/gi, "$1 \u200b");
    const { marker, body } = posting(text, `${task.title}\n${task.body}`);
    const title = escapeGitHubTriggers(plainLine(task.title)).slice(0, MAX_TITLE) || "Untitled task";
    const isFiled = async () => {
      const newest = await api.get("/issues?state=open&sort=created&direction=desc&per_page=100", z.array(issueSchema));
      return (await oursAmong(newest.filter((issue) => markerOf(issue.body) === marker))).length > 0;
    };
    await api.write(
      { method: "POST", path: "/issues", body: { title, body, labels: labels.include.slice(0, 1) } },
      isFiled,
    );
  }

  return {
    list: issueLister({ api, repository, labels, isWriter }),
    comment,
    close,
    create,
    requireWriteAccess: () => requireWriteAccess(api, repository),
    releaseAll: (holder) => new ClaimLabels(api, holder).releaseAll(),
    dispose: () => api.close(),
  };
}

function issuePath(id: string): string {
  if (!/^\d+$/.test(id)) throw new UsageError(`${JSON.stringify(id)} is not the number of an issue`);
  return `/issues/${id}`;
}
