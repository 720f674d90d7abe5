import { groupBy } from "../../base/collections.js";
import type { Task } from "../task.js";

type Known = { id: string; title: string };

const REMARK =
  /^(?:done|completed?|finished|fixed|implemented|resolved|verified|blocked|skipped|commit|see|\d{4}-\d\d-\d\d|[0-9a-f]{7,40})\b/;
const MAX_REMARKS = 20;

/**
 * Finds each known task in a newer version of the backlog: by id, or else by its title, to which an agent may have
 * added a remark while ticking it. A title that fits two tasks matches neither.
 */
export function matchTasks(known: Known[], current: Task[]): Map<string, Task> {
  const left = new Map(current.map((task) => [task.id, task]));
  const matches = new Map<string, Task>();
  const pair = (id: string, task: Task) => {
    matches.set(id, task);
    left.delete(task.id);
  };
  for (const { id } of known) {
    const task = left.get(id);
    if (task) pair(id, task);
  }
  for (const titleVariants of [(task: Task) => [normalizeTitle(task.title)], withoutRemarks]) {
    const missing = groupBy(
      known.filter(({ id }) => !matches.has(id)),
      ({ title }) => normalizeTitle(title),
    );
    if (missing.size === 0) break;
    const candidates = groupBy(
      [...left.values()],
      (task) => titleVariants(task).find((words) => missing.has(words)) ?? "",
    );
    for (const [words, [task, secondTask]] of candidates) {
      const [wanted, secondWanted] = missing.get(words) ?? [];
      if (task && wanted && !secondTask && !secondWanted && words !== "") pair(wanted.id, task);
    }
  }
  return matches;
}

export function normalizeTitle(title: string): string {
  return (title.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? []).join(" ");
}

/** The title cut at each place where a remark may start, longest first. An open task's remark must look like one. */
function withoutRemarks({ title, status }: Task): string[] {
  const plain = title.replace(/^[\W_]*(?:done|completed|blocked)\b\W+/i, "");
  const cuts = [...plain.matchAll(/[([:;,—–→#\p{Extended_Pictographic}✓]|\s-{1,2}>?\s|~~|\*\*|\.\s|\bDONE\b/gu)]
    .slice(0, MAX_REMARKS)
    .filter(({ index }) => status !== "open" || REMARK.test(plain.slice(index).toLowerCase().replace(/^\W+/, "")));
  return [plain, ...cuts.reverse().map(({ index }) => plain.slice(0, index))].map(normalizeTitle);
}
