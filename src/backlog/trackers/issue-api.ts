import type { Priority } from "../files/priority.js";
import type { ClaimRecords } from "./claims/records.js";
import type { Connection } from "./connection.js";
import type { PostFormat } from "./posting.js";

/** Something that somebody wrote, as Markdown. */
export type Post = {
  text: string;
  /** Whether its author belongs to the project. Only then may the text reach a prompt. */
  isTrusted(): Promise<boolean>;
  /** Whether an app wrote it. Our own token may be an app's. */
  isByApp?: boolean;
};

/** `time` is when it was posted, in milliseconds since 1970. */
export type Comment = Post & { id: string; author: string; time: number };

/** An issue of another project has an id that no task has. */
export type Blocker = { id: string; isOpen: boolean };

export type Issue = Post & {
  id: string;
  title: string;
  labels: string[];
  /** It changes whenever the comments or the state do. It is missing if there is no comment to read. */
  version: string | undefined;
  /** By the tracker's own means. If no issue has one, labels such as P1 count. */
  priority?: Priority | undefined;
  /** By the tracker's own links. */
  blockers(): Promise<Blocker[]>;
  /** A mark of its last reopening. One from before `since`, when a sandbox first reported on it, may be left out. */
  reopened(since: number | undefined): Promise<string | undefined>;
};

/**
 * One tracker's calls, from which client.ts makes a backlog. Reads try again by themselves. A write is one try,
 * because only the caller can tell whether a write whose response was lost has happened.
 */
export interface IssueApi {
  readonly connection: Connection;
  readonly format: PostFormat;
  /** The form of an id. Nothing else is passed to the calls below. */
  readonly idPattern: RegExp;
  /** How a prompt names an issue, such as "#12 of acme/shop". */
  nameOf(id: string): string;
  /** The ids of this project's issues that a piece of text refers to. */
  referencesIn(text: string): string[];

  /** At least the open issues that have one of these labels, or all if there is none. The oldest comes first. */
  openIssues(labels: string[]): Promise<Issue[]>;
  /** The open issues that were filed last. */
  newestIssues(): Promise<Post[]>;
  /** The oldest comes first. */
  comments(id: string): Promise<Comment[]>;
  /** False also for an issue that was deleted or moved, or never existed. */
  isOpen(id: string): Promise<boolean>;

  addComment(id: string, text: string): Promise<unknown>;
  setOpen(id: string, isOpen: boolean): Promise<unknown>;
  addIssue(issue: { title: string; text: string; label: string | undefined }): Promise<unknown>;
  /** Throws unless the token may comment on and close issues. It changes nothing. */
  requireWriteAccess(): Promise<void>;
  claims(holder: string): ClaimRecords;
}
