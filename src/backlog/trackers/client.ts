import { UsageError } from "../../base/errors.js";
import type { TrackerSource } from "../../wire/spec.js";
import type { ClaimStore } from "../claim-store.js";
import { inertBlock } from "../files/markdown/inert.js";
import { plainLine } from "../files/text.js";
import type { NewTask, Task } from "../task.js";
import { holderOf } from "./claims/format.js";
import { type Claimant, type ClaimingRun, type ClaimOptions, TrackerClaims } from "./claims/store.js";
import type { Post } from "./issue-api.js";
import { issueLister } from "./list.js";
import { markedPost, markerOf } from "./posting.js";
import { siteOf, TRACKERS } from "./registry.js";
import type { Route } from "./site.js";

const MAX_TITLE = 240;

/** A repository's issues as a backlog. Every write is safe to repeat after a crash. Errors are those of failures.ts. */
export interface TrackerClient {
  /** The open issues with one of the labels. A failure throws: it never gives an empty list. */
  list(): Promise<Task[]>;
  comment(id: string, text: string): Promise<void>;
  close(id: string, comment: string): Promise<void>;
  /** An issue that is still open only gets the comment. */
  reopen(id: string, comment: string): Promise<void>;
  create(task: NewTask): Promise<void>;
  /** Throws unless the token may comment on and close issues. It changes nothing. */
  requireWriteAccess(): Promise<void>;
  openClaims(run: ClaimingRun, options: ClaimOptions): ClaimStore;
  releaseClaims(claimant: Claimant): Promise<void>;
  dispose(): Promise<void>;
}

/** Makes a backlog of any tracker's calls. The claims connect for themselves, since they outlast a stop. */
export async function openTracker(source: Omit<TrackerSource, "close">, route: Route): Promise<TrackerClient> {
  const { labels } = source;
  const issueApi = await TRACKERS[source.from].loadIssueApi();
  const connect = (way: Route) => issueApi(siteOf(source), way);
  const api = connect(route);
  const { connection, format } = api;

  async function comment(id: string, text: string): Promise<void> {
    if (!api.idPattern.test(id)) {
      throw new UsageError(`${JSON.stringify(id)} is not the id of an issue on ${connection.title}`);
    }
    const { marker, body } = markedPost(format, text);
    const isPosted = async () => (await ourMarkers(await api.comments(id))).at(-1) === marker;
    await connection.write(() => api.addComment(id, body), isPosted);
  }

  async function setOpen(id: string, isOpen: boolean, text: string): Promise<void> {
    await comment(id, text);
    await connection.write(
      () => api.setOpen(id, isOpen),
      async () => (await api.isOpen(id)) === isOpen,
    );
  }

  async function create(task: NewTask): Promise<void> {
    // What we file is read back as a maintainer's text, so no Verify line or dependency may be live in it.
    const text = inertBlock(task.body).replace(/\b(blocked|depends) (?=by|on)/gi, "$1 \u200b");
    const { marker, body } = markedPost(format, text, `${task.title}\n${task.body}`);
    const title = format.escape(plainLine(task.title)).slice(0, MAX_TITLE) || "Untitled task";
    const isFiled = async () => {
      const alike = (await api.newestIssues()).filter((issue) => markerOf(issue.text) === marker);
      return (await ourMarkers(alike)).length > 0;
    };
    await connection.write(() => api.addIssue({ title, text: body, label: labels.include[0] }), isFiled);
  }

  return {
    list: issueLister(api, labels),
    comment,
    close: (id, text) => setOpen(id, false, text),
    reopen: (id, text) => setOpen(id, true, text),
    create,
    requireWriteAccess: () => api.requireWriteAccess(),
    openClaims: (run, options) => new TrackerClaims(run, { connect, route, ...options }),
    releaseClaims: async (claimant) => {
      const claims = api.claims(holderOf(claimant.name, claimant.place));
      for (const [id, claim] of await claims.list()) if (claim?.holder === claims.holder) await claims.release(id);
    },
    dispose: () => connection.close(),
  };
}

/** A stranger can copy a marker, and must not be able to silence us by it. */
async function ourMarkers(posts: Post[]): Promise<string[]> {
  const markers = [];
  for (const post of posts) {
    const marker = markerOf(post.text);
    if (marker && (post.isByApp || (await post.isTrusted()))) markers.push(marker);
  }
  return markers;
}
