import * as z from "zod";
import { escapeGitHubTriggers } from "../../../base/github-text.js";
import { ClaimLabels } from "../claims/labels.js";
import { unlessRefused } from "../failures.js";
import type { Blocker, IssueApi } from "../issue-api.js";
import { numbersIn } from "../references.js";
import type { Route, Site } from "../site.js";
import { RepositoryApi } from "./api.js";
import { labelApi } from "./labels.js";
import { commentSchema, type Issue, issueSchema, type Post } from "./schemas.js";
import { requireWriteAccess } from "./write-access.js";
import { writerCheck } from "./writers.js";

export function issueApi(site: Site, route: Route): IssueApi {
  const api = new RepositoryApi(site, route);
  const isWriter = writerCheck(api);
  const postOf = (post: Post) => ({
    text: post.body ?? "",
    isTrusted: () => isWriter(post),
    isByApp: post.user?.type === "Bot",
  });
  return {
    connection: api.connection,
    // GitHub takes 65,536 characters.
    format: { escape: escapeGitHubTriggers, hidesComments: true, maxChars: 60_000 },
    idPattern: /^\d+$/,
    nameOf: (id) => `#${id} of ${api.repository}`,
    referencesIn: (text) => numbersIn(text, api.repository),
    openIssues: async (labels) =>
      (await labelledIssues(api, labels)).map((issue) => ({
        ...postOf(issue),
        id: String(issue.number),
        title: issue.title,
        labels: issue.labels,
        version: issue.comments === 0 ? undefined : `${issue.updated_at} ${issue.comments} ${issue.state_reason}`,
        blockers: () => blockersOf(api, issue),
        reopened: async () => (issue.state_reason === "reopened" ? "on GitHub" : undefined),
      })),
    newestIssues: async () =>
      (await api.get("/issues?state=open&sort=created&direction=desc&per_page=100", z.array(issueSchema))).map(postOf),
    comments: async (id) =>
      (await api.getAll(`/issues/${id}/comments`, {}, commentSchema)).map((comment) => ({
        ...postOf(comment),
        id: String(comment.id),
        author: comment.user?.login ?? "ghost",
        time: Date.parse(comment.created_at),
      })),
    // These statuses mean that the issue was transferred or deleted, or never existed.
    isOpen: async (id) =>
      (await unlessRefused([301, 404, 410], api.get(`/issues/${id}`, issueSchema)))?.state === "open",
    addComment: (id, body) => api.send({ method: "POST", path: `/issues/${id}/comments`, body: { body } }),
    setOpen: (id, isOpen) => {
      const body = isOpen
        ? { state: "open", state_reason: "reopened" }
        : { state: "closed", state_reason: "completed" };
      return api.send({ method: "PATCH", path: `/issues/${id}`, body });
    },
    addIssue: ({ title, text, label }) =>
      api.send({ method: "POST", path: "/issues", body: { title, body: text, labels: label ? [label] : [] } }),
    requireWriteAccess: () => requireWriteAccess(api),
    claims: (holder) => new ClaimLabels(api.connection, labelApi(api), holder),
  };
}

async function labelledIssues(api: RepositoryApi, include: string[]): Promise<Issue[]> {
  // GitHub's filter wants all of the labels that it is given, and splits them at commas.
  const canFilter = include.length > 0 && !include.some((label) => label.includes(","));
  const found = new Map<number, Issue>();
  for (const filter of canFilter ? include.map((labels) => ({ labels })) : [{}]) {
    const query = { state: "open", sort: "created", direction: "asc", ...filter };
    for (const issue of await api.getAll("/issues", query, issueSchema)) found.set(issue.number, issue);
  }
  return [...found.values()].filter((issue) => !issue.pull_request).sort((a, b) => a.number - b.number);
}

/** The issues that GitHub's own "blocked by" links name. */
async function blockersOf(api: RepositoryApi, issue: Issue): Promise<Blocker[]> {
  const summary = issue.issue_dependencies_summary;
  if (!summary?.total_blocked_by) return [];
  const linked = await api.getAll(`/issues/${issue.number}/dependencies/blocked_by`, {}, issueSchema);
  const blockers = linked.map(({ number, state, repository_url: url }) => ({
    id: url === issue.repository_url ? String(number) : `${url.split("/").slice(-2).join("/")}#${number}`,
    isOpen: state === "open",
  }));
  const isOneHidden =
    linked.length < summary.total_blocked_by && blockers.filter(({ isOpen }) => isOpen).length < summary.blocked_by;
  return isOneHidden ? [...blockers, { id: "an issue that the token cannot read", isOpen: true }] : blockers;
}
