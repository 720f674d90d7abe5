import * as z from "zod";
import type { Issue, Post } from "../issue-api.js";
import { byNumber } from "../references.js";
import { type LinearApi, PAGE_INFO, pageOf } from "./api.js";
import { isMember, presenceSchema, USER, userSchema } from "./posts.js";
import { CLOSED_TYPES, nodesOf } from "./team.js";

export const STATE = "identifier archivedAt state { type }";
const POST = `description creator ${USER} externalUserCreator { id } asksExternalUserRequester { id } botActor { type }`;
const LABELS = `nodes { name } ${PAGE_INFO}`;
// The issue of an inverse relation is the one that blocks.
const RELATIONS = `nodes { type issue { ${STATE} } } ${PAGE_INFO}`;

// The sizes of the pages keep this well below the 10,000 points that Linear allows a query.
const ISSUES = `query Issues($filter: IssueFilter!, $after: String) {
  page: issues(filter: $filter, first: 50, after: $after) {
    nodes {
      identifier title priority updatedAt ${POST}
      labels(first: 20) { ${LABELS} }
      inverseRelations(first: 10) { ${RELATIONS} }
      comments(first: 20, orderBy: updatedAt) { nodes { updatedAt } }
    }
    ${PAGE_INFO}
  }
}`;
const NEWEST = `query Newest($filter: IssueFilter!) {
  issues(filter: $filter, first: 100, orderBy: createdAt) { nodes { ${POST} } }
}`;
const belowIssue = (list: string, fields: string) =>
  `query More($id: String!, $after: String) { issue(id: $id) { page: ${list}(first: 100, after: $after) { ${fields} } } }`;

const typeSchema = z.object({ type: z.string() });
export const stateSchema = z.object({ identifier: z.string(), archivedAt: z.string().nullable(), state: typeSchema });
const labelSchema = z.object({ name: z.string() });
const relationSchema = z.object({ type: z.string(), issue: stateSchema });
const changeSchema = z.object({
  createdAt: z.string(),
  fromState: typeSchema.nullable(),
  toState: typeSchema.nullable(),
});
const postSchema = z.object({
  description: z.string().nullable(),
  creator: userSchema,
  externalUserCreator: presenceSchema,
  asksExternalUserRequester: presenceSchema,
  botActor: presenceSchema,
});
const issueSchema = postSchema.extend({
  identifier: z.string(),
  title: z.string(),
  priority: z.number(),
  updatedAt: z.string(),
  labels: pageOf(labelSchema),
  inverseRelations: pageOf(relationSchema),
  comments: nodesOf(z.object({ updatedAt: z.string() }).transform(({ updatedAt }) => updatedAt)),
});

/** An issue in the trash is archived too. */
export function isOpen({ archivedAt, state }: z.infer<typeof stateSchema>): boolean {
  return archivedAt === null && !CLOSED_TYPES.includes(state.type);
}

export async function openIssuesOf(api: LinearApi, wanted: string[]): Promise<Issue[]> {
  const anyLabel = wanted.map((name) => ({ labels: { some: { name: { eqIgnoreCase: name } } } }));
  const filter = { ...openInTeam(api), ...(wanted.length > 0 && { or: anyLabel }) };
  const issues = new Map<string, Issue>();
  for (const issue of await api.queryAll(ISSUES, { filter }, issueSchema)) {
    issues.set(issue.identifier, await issueOf(api, issue));
  }
  return [...issues.values()].sort(byNumber);
}

export async function newestIssues(api: LinearApi): Promise<Post[]> {
  const { issues } = await api.query(NEWEST, { filter: openInTeam(api) }, z.object({ issues: nodesOf(postSchema) }));
  return issues.map(postOf);
}

function openInTeam({ team }: LinearApi) {
  return { team: { key: { eq: team } }, state: { type: { nin: CLOSED_TYPES } } };
}

function postOf(post: z.infer<typeof postSchema>): Post {
  const isRelayed = post.externalUserCreator || post.asksExternalUserRequester;
  return { text: post.description ?? "", isTrusted: async () => !isRelayed && isMember(post.creator, post.botActor) };
}

async function issueOf(api: LinearApi, issue: z.infer<typeof issueSchema>): Promise<Issue> {
  const { identifier: id, labels, inverseRelations: relations, comments, priority } = issue;
  // A list inside an issue has pages of its own.
  const allLabels = labels.pageInfo.hasNextPage
    ? await api.queryAll(belowIssue("labels", LABELS), { id }, labelSchema)
    : labels.nodes;
  const allRelations = relations.pageInfo.hasNextPage
    ? await api.queryAll(belowIssue("inverseRelations", RELATIONS), { id }, relationSchema)
    : relations.nodes;
  return {
    ...postOf(issue),
    id,
    title: issue.title,
    labels: allLabels.map(({ name }) => name),
    version: comments.length === 0 ? undefined : [issue.updatedAt, ...comments].join(" "),
    // On Linear, 0 is no priority, and 1 to 4 are urgent, high, medium and low.
    priority: priority === 0 ? undefined : { value: priority - 1, isWord: true },
    blockers: async () =>
      allRelations
        .filter(({ type }) => type === "blocks")
        .map(({ issue: blocker }) => ({ id: blocker.identifier, isOpen: isOpen(blocker) })),
    reopened: async (since) => (since === undefined ? undefined : reopenedAfter(api, id, since)),
  };
}

async function reopenedAfter(api: LinearApi, id: string, since: number): Promise<string | undefined> {
  const query = belowIssue("history", `nodes { createdAt fromState { type } toState { type } } ${PAGE_INFO}`);
  const isClosed = (state: { type: string } | null) => CLOSED_TYPES.includes(state?.type ?? "");
  return (await api.queryAll(query, { id }, changeSchema))
    .filter(
      ({ createdAt, fromState, toState }) => isClosed(fromState) && !isClosed(toState) && Date.parse(createdAt) > since,
    )
    .map(({ createdAt }) => createdAt)
    .sort()
    .at(-1);
}
