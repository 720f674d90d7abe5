import * as z from "zod";
import { MAX_ENTRIES, tooMany, unavailable } from "../replies.js";
import type { JiraApi } from "./api.js";

const BULK_SIZE = 100;

const pageSchema = z
  .object({
    issues: z.array(z.object({ key: z.string() })),
    nextPageToken: z.string().nullish(),
    isLast: z.boolean().optional(),
  })
  .refine(({ isLast, nextPageToken }) => isLast !== false || nextPageToken, "a page that is not the last has no token");

/** A value in JQL. */
export function quoted(text: string): string {
  return `"${text.replace(/["\\]/g, "\\$&")}"`;
}

/** The keys of the project's issues that fit. The index that is searched lags by seconds to minutes. */
export async function searchKeys(api: JiraApi, condition: string, most = Infinity): Promise<string[]> {
  const jql = `project = ${quoted(api.project)} AND ${condition}`;
  const keys: string[] = [];
  let nextPageToken: string | undefined;
  for (let pages = 0; Math.max(pages, keys.length) < MAX_ENTRIES; pages++) {
    // Without a field, only the numeric ids come back.
    const body = { jql, fields: ["updated"], maxResults: Math.min(most, 1000), nextPageToken };
    const page = await api.read("/search/jql", pageSchema, body);
    keys.push(...page.issues.map(({ key }) => key));
    if (page.isLast || !page.nextPageToken || keys.length >= most) return keys;
    nextPageToken = page.nextPageToken;
  }
  throw tooMany("Jira", jql);
}

/** These issues as they are now, in the order of the keys. One that was deleted or moved is left out. */
export async function fetchIssues<Fields extends z.ZodRawShape>(api: JiraApi, keys: string[], fields: Fields) {
  const issueSchema = z.object({ key: z.string(), fields: z.object(fields) });
  const schema = z.object({ issues: z.array(issueSchema), issueErrors: z.array(z.unknown()).default([]) });
  const found = new Map<string, z.infer<typeof issueSchema>>();
  for (let start = 0; start < keys.length; start += BULK_SIZE) {
    const body = { issueIdsOrKeys: keys.slice(start, start + BULK_SIZE), fields: Object.keys(fields) };
    const { issues, issueErrors } = await api.read("/issue/bulkfetch", schema, body);
    if (issueErrors.length > 0) throw unavailable("Jira", `It could not read ${issueErrors.length} of the issues.`);
    for (const issue of issues) found.set(issue.key, issue);
  }
  return keys.flatMap((key) => found.get(key) ?? []);
}
