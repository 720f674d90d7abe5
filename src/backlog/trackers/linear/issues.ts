import * as z from "zod";
import { escapeGitHubTriggers, JOINER } from "../../../base/github-text.js";
import { ClaimComments } from "../claims/comments.js";
import { unlessRefused } from "../failures.js";
import type { IssueApi } from "../issue-api.js";
import { keysIn } from "../references.js";
import type { Route, Site } from "../site.js";
import { LinearApi } from "./api.js";
import { isOpen, newestIssues, openIssuesOf, STATE, stateSchema } from "./list.js";
import { commentApi } from "./posts.js";
import { findTeam, labelFor, requireWriteAccess, stateFor, UPDATE } from "./team.js";

const ISSUE = `query Issue($id: String!) { issue(id: $id) { ${STATE} } }`;
const ADD = "mutation AddIssue($input: IssueCreateInput!) { result: issueCreate(input: $input) { success } }";

export function issueApi(site: Site, route: Route): IssueApi {
  const api = new LinearApi(site.repository, route);
  const comments = commentApi(api);
  return {
    ...comments,
    // Linear makes a mention of the address of a profile, and embeds what other addresses lead to.
    format: {
      escape: (text) => escapeGitHubTriggers(text).replaceAll("://", `:${JOINER}//`),
      hidesComments: false,
      maxChars: 60_000,
    },
    idPattern: /^[A-Z0-9]+-\d+$/,
    nameOf: (id) => id,
    referencesIn: (text) => keysIn(text, api.team),
    async openIssues(labels) {
      const issues = await openIssuesOf(api, labels);
      if (issues.length === 0) await findTeam(api);
      return issues;
    },
    newestIssues: () => newestIssues(api),
    async isOpen(id) {
      const found = await unlessRefused([404], api.query(ISSUE, { id }, z.object({ issue: stateSchema })));
      return found !== undefined && isOpen(found.issue);
    },
    setOpen: async (id, open) => api.mutate(UPDATE, { id, input: { stateId: stateFor(await findTeam(api), open) } }),
    async addIssue({ title, text, label }) {
      const team = await findTeam(api);
      const labelIds = label ? [await labelFor(api, team, label)] : [];
      const input = { teamId: team.id, stateId: stateFor(team, true), title, description: text, labelIds };
      await api.mutate(ADD, { input });
    },
    requireWriteAccess: () => requireWriteAccess(api),
    claims: (holder) => new ClaimComments(comments, holder),
  };
}
