import * as z from "zod";
import { ClaimComments } from "../claims/comments.js";
import { TrackerRefused, unlessRefused } from "../failures.js";
import type { IssueApi } from "../issue-api.js";
import { keysIn } from "../references.js";
import type { Route, Site } from "../site.js";
import { requireWriteAccess, writerCheck } from "./accounts.js";
import { plainDocument } from "./adf.js";
import { JiraApi } from "./api.js";
import { commentApi } from "./comments.js";
import { IssueList, readProject } from "./list.js";
import { isOpen, moveIssue, statusSchema } from "./transitions.js";

const stateSchema = z.object({ key: z.string(), fields: z.object({ status: statusSchema }) });

export function issueApi(site: Site, route: Route): IssueApi {
  const api = new JiraApi(site, route);
  const isWriter = writerCheck(api);
  const comments = commentApi(api, isWriter);
  const list = new IssueList(api, isWriter);
  return {
    ...comments,
    // We post plain text nodes, in which nothing is live. Jira takes 32,767 characters, and counts the markup too.
    format: { escape: (text) => text, hidesComments: false, maxChars: 16_000 },
    idPattern: /^[A-Z][A-Z0-9_]*-\d+$/,
    nameOf: (id) => id,
    referencesIn: (text) => keysIn(text, api.project),
    openIssues: (labels) => list.open(labels),
    newestIssues: () => list.newest(),
    async isOpen(key) {
      const issue = await unlessRefused([404], api.read(`/issue/${key}?fields=status`, stateSchema));
      return issue !== undefined && isOpen(issue.fields.status);
    },
    async setOpen(key, open) {
      if (open) list.expect(key);
      await moveIssue(api, key, open);
    },
    async addIssue({ title, text, label }) {
      const fields = {
        project: { key: api.project },
        issuetype: { id: await taskType(api) },
        summary: title,
        description: plainDocument(text),
        labels: label ? [label] : [],
      };
      list.expect(
        api.connection.parse(z.object({ key: z.string() }), await api.send("POST", "/issue", { fields })).key,
      );
    },
    requireWriteAccess: () => requireWriteAccess(api),
    claims: (holder) => new ClaimComments(comments, holder),
  };
}

/** The type "Task", or else the first that is neither an epic nor a subtask. */
async function taskType(api: JiraApi): Promise<string> {
  const types = (await readProject(api)).issueTypes.filter((type) => !type.subtask && !type.hierarchyLevel);
  const type = types.find(({ name }) => /^task$/i.test(name)) ?? types[0];
  if (type) return type.id;
  throw new TrackerRefused(400, `the project ${api.project} on Jira has no type of issue for a task`);
}
