export type Note = { user: string; body: string; id?: number; time?: number; system?: boolean };

export type Issue = {
  number: number;
  title: string;
  body: string | null;
  user: string;
  labels: string[];
  state: "open" | "closed";
  reopened?: boolean;
  reopenedAt?: number;
  /** The numbers of the issues that the tracker's own links name as blockers. */
  blockedBy?: number[];
  /** On Linear and Jira. */
  priority?: "high" | "low";
  /** On Jira: the status of an open issue, and on whose behalf it was filed. */
  stage?: string;
  reporter?: string;
  comments: Note[];
  /** Seconds since the stand-in's first day. Every change adds one. */
  updated: number;
  pull?: { head: string; base: string; draft?: boolean; isFork?: boolean };
  reviews?: Review[];
  reviewComments?: ReviewComment[];
};

export type Review = Note & { id: number; state: string };
/** `to` is the first comment of its thread. */
export type ReviewComment = Note & { id: number; to?: number; review?: number; path?: string };

/** A run of GitHub Actions. Its place in the list, from 1, is its id and that of its one job. */
export type WorkflowRun = {
  commit: string;
  branch: string;
  conclusion: string | null;
  log?: string;
  workflow?: number;
  /** The repository that the commit came from, where that is a fork. */
  from?: string;
};

/** Answers the next `times` requests that match. With `after`, the request takes effect first. */
export type Fault = {
  match?: string;
  times: number;
  status: number | "hang up" | "silence";
  headers?: Record<string, string>;
  body?: string;
  after?: boolean;
};

export type Seen = {
  host: string;
  method: string;
  path: string;
  authorization?: string;
  body?: string;
  status?: number;
  reply?: unknown;
};

export type State = {
  /** The one credential that is accepted. It belongs to `VIEWER`, and is good for every repository. */
  token: string;
  /** A label exists while an issue has it, or while it has one of the `descriptions`. */
  repositories: Record<string, { private: boolean; issues: Issue[]; descriptions?: Record<string, string> }>;
  /** Everyone else is a stranger. */
  permissions: Record<string, "admin" | "write" | "read">;
  rateLimit: { remaining: number; reset: number };
  /** Milliseconds by which its clock differs from the machine's. */
  clockError: number;
  /** Whether the token may only read. */
  isReadOnly: boolean;
  /** The quick actions that GitLab has run. */
  quickActions: string[];
  /** By id, the labels that were made on Linear. */
  labelNames?: Record<string, string>;
  /** On Jira: the issues as its search still has them, and a field that closing an issue demands. */
  staleIndex?: Issue[];
  demandedField?: string;
  workflowRuns: WorkflowRun[];
  /** The folder of the git repositories. */
  gitRoot: string;
  faults: Fault[];
  requests: Seen[];
};

export const GIT_ROOT = "/srv/git";
export const LOG_HOST = "productionresultssa0.blob.core.windows.net";
export const VIEWER = "maintainer";
export const REPOSITORY = "acme/shop";

/** Numbers the issues from 1. Unless it says otherwise, each is open, labelled afk and written by `VIEWER`. */
export function issuesOf(given: Partial<Issue>[]): Issue[] {
  return given.map((issue, index) => ({
    number: index + 1,
    title: `Task ${index + 1}`,
    body: null,
    user: VIEWER,
    labels: ["afk"],
    state: "open",
    comments: [],
    updated: 0,
    ...issue,
  }));
}

export function initialState(token: string, issues: Partial<Issue>[] = []): State {
  return {
    token,
    repositories: {
      [REPOSITORY]: { private: true, issues: issuesOf(issues) },
      "acme/secrets": { private: true, issues: issuesOf([{ title: "Rotate the keys" }]) },
      "open/library": { private: false, issues: [] },
    },
    permissions: { [VIEWER]: "admin", writer: "write", reader: "read" },
    rateLimit: { remaining: 5000, reset: Math.floor(Date.now() / 1000) + 3600 },
    clockError: 0,
    isReadOnly: false,
    quickActions: [],
    staleIndex: undefined,
    demandedField: undefined,
    workflowRuns: [],
    gitRoot: GIT_ROOT,
    faults: [],
    requests: [],
  };
}
