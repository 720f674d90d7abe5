import type { TrackerSource } from "../../wire/spec.js";
import { withPriorities } from "../files/priority.js";
import type { Task } from "../task.js";
import { isClaimComment } from "./claims/format.js";
import type { Comment, Issue, IssueApi } from "./issue-api.js";
import { markerOf } from "./posting.js";
import { labelPriority, taskOf } from "./task.js";

type Thread = { version: string | undefined; comments: Comment[]; reopened: string | undefined };

/** Requests go one at a time, as trackers ask of their clients. */
export function issueLister(api: IssueApi, labels: TrackerSource["labels"]): () => Promise<Task[]> {
  const threads = new Map<string, Thread>();

  async function threadOf(issue: Issue, isExcluded: boolean): Promise<Thread> {
    const version = isExcluded ? undefined : issue.version;
    const known = threads.get(issue.id);
    if (version !== undefined && known?.version === version) return known;
    const comments = version === undefined ? [] : await api.comments(issue.id);
    const reopened = await issue.reopened(comments.find(({ text }) => markerOf(text))?.time);
    const thread = { version, comments: comments.filter(({ text }) => !isClaimComment(text)), reopened };
    threads.set(issue.id, thread);
    return thread;
  }

  async function readTask(issue: Issue, isOpen: Map<string, boolean>): Promise<Task> {
    const isExcluded = hasLabel(issue, labels.exclude);
    const { comments: all, reopened } = await threadOf(issue, isExcluded);
    const comments = [];
    for (const comment of all) if (await comment.isTrusted()) comments.push(comment);
    const task = taskOf({ issue, isTrusted: await issue.isTrusted(), comments, isExcluded }, api);

    const linked = isExcluded ? [] : await issue.blockers();
    for (const blocker of linked) if (!isOpen.has(blocker.id)) isOpen.set(blocker.id, blocker.isOpen);
    for (const id of task.dependsOn) if (!isOpen.has(id)) isOpen.set(id, await api.isOpen(id));
    const blockers = [...new Set([...task.dependsOn, ...linked.map(({ id }) => id)])];
    const closedBlockers = blockers.filter((id) => !isOpen.get(id));
    return {
      ...task,
      dependsOn: blockers.filter((id) => isOpen.get(id)),
      ...(closedBlockers.length > 0 && { closedBlockers }),
      ...(reopened && { reopened }),
    };
  }

  return async () => {
    const found = await api.openIssues(labels.include);
    const issues = found.filter((issue) => labels.include.length === 0 || hasLabel(issue, labels.include));
    const isOpen = new Map(issues.map(({ id }) => [id, true]));
    for (const id of threads.keys()) if (!isOpen.has(id)) threads.delete(id);
    const tasks: Task[] = [];
    for (const issue of issues) tasks.push(await readTask(issue, isOpen));
    const own = issues.map(({ priority }) => priority);
    return withPriorities(tasks, own.some(Boolean) ? own : issues.map(labelPriority));
  };
}

function hasLabel({ labels }: Issue, wanted: string[]): boolean {
  return labels.some((label) => wanted.some((name) => name.toLowerCase() === label.toLowerCase()));
}
