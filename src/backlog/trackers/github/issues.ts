import * as z from "zod";
import { UsageError } from "../../../base/errors.js";
import { escapeGitHubTriggers } from "../../../base/github-text.js";
import { inertBlock } from "../../files/markdown/inert.js";
import { plainLine } from "../../files/text.js";
import type { NewTask } from "../../task.js";
import type { Route, TrackerClient } from "../tracker.js";
import { RepositoryApi } from "./api.js";
import { ClaimLabels } from "./claim-labels.js";
import { GitHubClaims } from "./claims.js";
import { holderOf } from "./label-format.js";
import { issueLister, type Labels } from "./list.js";
import { markedPost, markerOf } from "./posting.js";
import { type Comment, commentSchema, issueSchema } from "./schemas.js";
import { requireWriteAccess } from "./write-access.js";
import { writerCheck } from "./writers.js";

type IssuesOptions = Route & { repository: string; labels: Labels };

const MAX_TITLE = 250;

export function openIssues({ repository, labels, ...route }: IssuesOptions): TrackerClient {
  const api = new RepositoryApi(repository, route);
  const isWriter = writerCheck(api);

  /** A stranger can copy a marker, and must not be able to silence us by it. An app's token posts as a bot. */
  async function oursAmong(texts: Comment[]): Promise<Comment[]> {
    const ours = [];
    for (const text of texts)
      if (markerOf(text.body) && (text.user?.type === "Bot" || (await isWriter(text)))) ours.push(text);
    return ours;
  }

  async function comment(id: string, text: string): Promise<void> {
    const path = `${issuePath(id)}/comments`;
    const { marker, body } = markedPost(text);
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
    const { marker, body } = markedPost(text, `${task.title}\n${task.body}`);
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
    list: issueLister(api, labels, isWriter),
    comment,
    close,
    create,
    requireWriteAccess: () => requireWriteAccess(api),
    openClaims: (run, options) => new GitHubClaims(run, { repository, route, ...options }),
    releaseClaims: ({ name, place }) => new ClaimLabels(api, holderOf(name, place)).releaseAll(),
    dispose: () => api.close(),
  };
}

function issuePath(id: string): string {
  if (!/^\d+$/.test(id)) throw new UsageError(`${JSON.stringify(id)} is not the number of an issue`);
  return `/issues/${id}`;
}
