export type Note = { user: string; body: string };

export type Issue = {
  number: number;
  title: string;
  body: string | null;
  user: string;
  labels: string[];
  state: "open" | "closed";
  reopened?: boolean;
  comments: Note[];
  /** Seconds since the stand-in's first day. Every change adds one. */
  updated: number;
  pull?: { head: string; base: string; draft?: boolean };
};

/** Answers the next `times` API requests that match. With `after`, the request takes effect first. */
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
  faults: Fault[];
  requests: Seen[];
};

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
    faults: [],
    requests: [],
  };
}
