import * as z from "zod";
import { escapeGitHubTriggers } from "../../../base/github-text.js";
import type { Priority } from "../../files/priority.js";
import { ClaimLabels } from "../claims/labels.js";
import { unlessRefused } from "../failures.js";
import type { Blocker, IssueApi } from "../issue-api.js";
import { numbersIn } from "../references.js";
import type { Route, Site } from "../site.js";
import { PAGES, type ProjectApi, projectApi } from "./api.js";
import { allLabels, type Label, labelApi, spellingsOf } from "./labels.js";
import { authorSchema, requireWriteAccess, writerCheck } from "./members.js";
import { escapeGitLabTriggers, withoutReturns } from "./text.js";

/** `iid` is the number that people see. `id` is another, which no call below a project takes. */
const referenceSchema = z.object({ iid: z.number(), project_id: z.number(), state: z.string() });
const issueSchema = referenceSchema.extend({
  title: z.string(),
  description: z.string().nullish(),
  author: authorSchema,
  labels: z.array(z.string()),
  user_notes_count: z.number(),
  updated_at: z.string(),
});
type Issue = z.infer<typeof issueSchema>;
const linkSchema = referenceSchema.extend({ link_type: z.string().optional(), web_url: z.string() });
const eventSchema = z.object({ state: z.string(), created_at: z.string() });
const noteSchema = z.object({
  id: z.number(),
  body: z.string(),
  author: authorSchema,
  system: z.boolean(),
  created_at: z.string(),
});

export function issueApi(site: Site, route: Route): IssueApi {
  const api = projectApi(site, route);
  const { connection, project, issues, notes } = api;
  const isWriter = writerCheck(api);
  const postOf = ({ description, author }: Issue) => ({ text: description ?? "", isTrusted: () => isWriter(author) });
  return {
    connection,
    format: {
      escape: (text) => escapeGitLabTriggers(escapeGitHubTriggers(withoutReturns(text))),
      hidesComments: true,
      maxChars: 60_000,
    },
    idPattern: /^\d+$/,
    nameOf: (id) => `#${id} of ${project}`,
    referencesIn: (text) => numbersIn(text, project),
    async openIssues(wanted) {
      const labels = await allLabels(api);
      return (await labelledIssues(api, wanted, labels)).map((issue) => ({
        ...postOf(issue),
        id: String(issue.iid),
        title: issue.title,
        labels: issue.labels,
        version: issue.user_notes_count === 0 ? undefined : `${issue.updated_at} ${issue.user_notes_count}`,
        priority: priorityOf(issue, labels),
        blockers: () => blockersOf(api, issue),
        reopened: async (since) => (since === undefined ? undefined : reopenedAfter(api, issue, since)),
      }));
    },
    async newestIssues() {
      const query = { ...PAGES, projectId: project, state: "opened", orderBy: "created_at", sort: "desc", maxPages: 1 };
      return (await connection.read(z.array(issueSchema), () => issues.all(query))).map(postOf);
    },
    async comments(id) {
      const read = () => notes.all(project, Number(id), { ...PAGES, orderBy: "created_at", sort: "asc" });
      // A system note tells of an event, and may quote a stranger's title in a member's name.
      const written = (await connection.read(z.array(noteSchema), read)).filter(({ system }) => !system);
      return written.map((note) => ({
        id: String(note.id),
        text: note.body,
        author: note.author.username,
        time: Date.parse(note.created_at),
        isTrusted: () => isWriter(note.author),
      }));
    },
    async isOpen(id) {
      const issue = connection.read(referenceSchema, () => issues.show(Number(id), { projectId: project }));
      return (await unlessRefused([404], issue))?.state === "opened";
    },
    addComment: (id, text) => notes.create(project, Number(id), text),
    setOpen: (id, isOpen) => issues.edit(project, Number(id), { stateEvent: isOpen ? "reopen" : "close" }),
    async addIssue({ title, text, label }) {
      const labels = label && (spellingsOf([label], await allLabels(api))[0] ?? label);
      return issues.create(project, title, { description: text, labels });
    },
    requireWriteAccess: () => requireWriteAccess(api),
    claims: (holder) => new ClaimLabels(connection, labelApi(api), holder),
  };
}

async function labelledIssues(api: ProjectApi, wanted: string[], known: Label[]): Promise<Issue[]> {
  const found = new Map<number, Issue>();
  // GitLab's filter wants all of the labels that it is given.
  for (const labels of wanted.length > 0 ? spellingsOf(wanted, known) : [undefined]) {
    const query = { ...PAGES, projectId: api.project, state: "opened", orderBy: "created_at", sort: "asc", labels };
    const listed = await api.connection.read(z.array(issueSchema), () => api.issues.all(query));
    for (const issue of listed) found.set(issue.iid, issue);
  }
  return [...found.values()].sort((a, b) => a.iid - b.iid);
}

function priorityOf(issue: Issue, labels: Label[]): Priority | undefined {
  const starred = labels.flatMap(({ name, priority }) => (issue.labels.includes(name) ? (priority ?? []) : []));
  return starred.length > 0 ? { value: Math.min(...starred), isWord: false } : undefined;
}

/** Only the paid tiers have links that block. */
async function blockersOf({ connection, links, project }: ProjectApi, issue: Issue): Promise<Blocker[]> {
  const linked = connection.read(z.array(linkSchema), () => links.all(project, issue.iid));
  return ((await unlessRefused([404], linked)) ?? [])
    .filter((link) => link.link_type === "is_blocked_by")
    .map((link) => ({
      id: link.project_id === issue.project_id ? String(link.iid) : link.web_url,
      isOpen: link.state === "opened",
    }));
}

async function reopenedAfter(api: ProjectApi, { iid }: Issue, since: number): Promise<string | undefined> {
  const events = await api.connection.read(z.array(eventSchema), () => api.stateEvents.all(api.project, iid, PAGES));
  return events.findLast((event) => event.state === "reopened" && Date.parse(event.created_at) > since)?.created_at;
}
