import type { TrackerSource } from "../../../wire/spec.js";
import { withPriorities } from "../../files/priority.js";
import type { Task } from "../../task.js";
import { unlessRefused } from "../failures.js";
import type { RepositoryApi } from "./api.js";
import { type Comment, commentSchema, type Issue, issueSchema } from "./schemas.js";
import { labelPriority, taskOf } from "./task.js";

export type Labels = TrackerSource["labels"];

/** Requests go one at a time, as GitHub asks of its clients. */
export function issueLister(
  api: RepositoryApi,
  labels: Labels,
  isWriter: (text: Comment) => Promise<boolean>,
): () => Promise<Task[]> {
  const threads = new Map<number, { version: string; comments: Comment[] }>();

  async function trustedComments(issue: Issue): Promise<Comment[]> {
    if (issue.comments === 0) return [];
    const version = `${issue.updated_at} ${issue.comments}`;
    const known = threads.get(issue.number);
    const comments =
      known?.version === version
        ? known.comments
        : await api.getAll(`/issues/${issue.number}/comments`, {}, commentSchema);
    threads.set(issue.number, { version, comments });
    const trusted = [];
    for (const comment of comments) if (await isWriter(comment)) trusted.push(comment);
    return trusted;
  }

  return async () => {
    const issues = await labelledIssues(api, labels.include);
    const isOpen = new Map(issues.map(({ number }) => [String(number), true]));
    const tasks: Task[] = [];
    for (const issue of issues) {
      const isExcluded = hasLabel(issue, labels.exclude);
      const comments = isExcluded ? [] : await trustedComments(issue);
      const task = taskOf({ issue, isTrusted: await isWriter(issue), comments, isExcluded }, api.repository);
      for (const id of task.dependsOn) if (!isOpen.has(id)) isOpen.set(id, await isStillOpen(api, id));
      const closedBlockers = task.dependsOn.filter((id) => !isOpen.get(id));
      const dependsOn = task.dependsOn.filter((id) => isOpen.get(id));
      const reopened = issue.state_reason === "reopened" && { reopened: "on GitHub" };
      tasks.push({ ...task, dependsOn, ...(closedBlockers.length > 0 && { closedBlockers }), ...reopened });
    }
    return withPriorities(tasks, issues.map(labelPriority));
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
  return [...found.values()]
    .filter((issue) => !issue.pull_request && (include.length === 0 || hasLabel(issue, include)))
    .sort((a, b) => a.number - b.number);
}

function hasLabel({ labels }: Issue, wanted: string[]): boolean {
  return labels.some((label) => wanted.some((name) => name.toLowerCase() === label.toLowerCase()));
}

export async function isStillOpen(api: RepositoryApi, id: string): Promise<boolean> {
  // These statuses mean that the issue was transferred or deleted, or never existed.
  return (await unlessRefused([301, 404, 410], api.get(`/issues/${id}`, issueSchema)))?.state === "open";
}
