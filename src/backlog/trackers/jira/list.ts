import * as z from "zod";
import type { Blocker, Issue, Post } from "../issue-api.js";
import { byNumber } from "../references.js";
import { type Account, accountSchema, ownAccountId, type WriterCheck } from "./accounts.js";
import { markdownSchema } from "./adf.js";
import type { JiraApi } from "./api.js";
import { fetchIssues, quoted, searchKeys } from "./search.js";
import { isOpen, statusSchema } from "./transitions.js";

const OPEN = "statusCategory != Done";

/** On the issue that is blocked, the link has the blocker as its `inwardIssue`. */
const linkSchema = z.object({
  type: z.object({ name: z.string(), inward: z.string() }),
  inwardIssue: z.object({ key: z.string(), fields: z.object({ status: statusSchema }) }).optional(),
});
const POST_FIELDS = {
  description: markdownSchema,
  creator: accountSchema,
  reporter: accountSchema,
  status: statusSchema,
};
const FIELDS = {
  ...POST_FIELDS,
  summary: z.string(),
  labels: z.array(z.string()).default([]),
  priority: z.object({ id: z.string() }).nullish(),
  issuelinks: z.array(linkSchema).default([]),
  updated: z.string(),
};
const typeSchema = z.object({
  id: z.string(),
  name: z.string(),
  subtask: z.boolean(),
  hierarchyLevel: z.number().optional(),
});
const changeSchema = z.object({
  created: z.string(),
  items: z.array(z.object({ field: z.string(), to: z.string().nullish() })),
});
const changesSchema = z
  .object({ total: z.number(), values: z.array(changeSchema) })
  .transform(({ total, values }) => ({ total, entries: values }));

export function readProject(api: JiraApi) {
  return api.read(`/project/${api.project}`, z.object({ issueTypes: z.array(typeSchema) }));
}

/** Searches only for the keys, and then reads the issues themselves, so that one that was just closed is not listed. */
export class IssueList {
  /** The issues that we have filed or reopened, which a search may not find yet. */
  private readonly expected = new Set<string>();

  constructor(
    private readonly api: JiraApi,
    private readonly isWriter: WriterCheck,
  ) {}

  expect(key: string): void {
    this.expected.add(key);
  }

  async open(labels: string[]): Promise<Issue[]> {
    const labelled = labels.length > 0 ? ` AND labels in (${labels.map(quoted).join(", ")})` : "";
    const keys = await searchKeys(this.api, `${OPEN}${labelled} ORDER BY priority DESC, key ASC`);
    if (keys.length === 0) {
      // A search also finds nothing where the token or the project is wrong.
      await ownAccountId(this.api);
      await readProject(this.api);
    }
    const found = await fetchIssues(this.api, this.withExpected(keys), FIELDS);
    const open = found.filter(({ fields }) => isOpen(fields.status));
    // Each site has its own priorities, and the order of the search is what ranks them.
    const ranks = [...new Set(open.flatMap(({ fields }) => fields.priority?.id ?? []))];
    const issues = open.map(({ key, fields }): Issue => {
      const rank = fields.priority && ranks.length > 1 ? ranks.indexOf(fields.priority.id) : undefined;
      return {
        ...this.postOf(fields),
        id: key,
        title: fields.summary,
        labels: fields.labels,
        version: fields.updated,
        priority: rank === undefined ? undefined : { value: rank, isWord: false },
        blockers: async () => fields.issuelinks.flatMap(blockerOf),
        reopened: async (since) => (since === undefined ? undefined : this.reopenedAfter(key, since)),
      };
    });
    return issues.sort(byNumber);
  }

  async newest(): Promise<Post[]> {
    const keys = await searchKeys(this.api, `${OPEN} ORDER BY created DESC`, 100);
    const found = await fetchIssues(this.api, this.withExpected(keys), POST_FIELDS);
    return found.filter(({ fields }) => isOpen(fields.status)).map(({ fields }) => this.postOf(fields));
  }

  private withExpected(keys: string[]): string[] {
    return [...new Set([...keys, ...this.expected])];
  }

  /** A member may file a customer's words on their behalf, and the customer is then the reporter. */
  private postOf({
    description,
    creator,
    reporter,
  }: {
    description: string;
    creator?: Account;
    reporter?: Account;
  }): Post {
    const isTrusted = async () => (await this.isWriter(creator)) && this.isWriter(reporter ?? creator);
    return { text: description, isTrusted };
  }

  /** Reopening an issue clears its resolution. */
  private async reopenedAfter(key: string, since: number): Promise<string | undefined> {
    return (await this.api.readAll(`/issue/${key}/changelog`, changesSchema)).findLast(
      ({ created, items }) =>
        Date.parse(created) > since && items.some(({ field, to }) => field === "resolution" && !to),
    )?.created;
  }
}

/** A site may rename the type of link, or its wording, so either one counts. */
function blockerOf({ type, inwardIssue }: z.infer<typeof linkSchema>): Blocker[] {
  const isBlocking = /^block(?:s|er)?$/i.test(type.name) || /\bblocked by\b/i.test(type.inward);
  return isBlocking && inwardIssue ? [{ id: inwardIssue.key, isOpen: isOpen(inwardIssue.fields.status) }] : [];
}
