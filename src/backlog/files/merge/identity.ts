import type { Task } from "../../task.js";
import { explicitId } from "../checklist/tags.js";
import { numbering, splitNumber } from "../ids.js";
import { matchTasks, normalizeTitle } from "../match.js";

// Pairs the tasks of two sides. Ids alone cannot do that, because both sides take the next free id for a new task, and
// people start their next backlog with the old ids.

/** One of their tasks, as the base and our side have it. */
export type Paired = { theirs: Task; base?: Task; ours?: Task };

export function pairTasks(base: Task[], ours: Task[], theirs: Task[]): Paired[] {
  const [inOurs, inTheirs] = [matchTasks(base, ours), matchTasks(base, theirs)];
  const earlier = new Map(base.map((task) => [inTheirs.get(task.id), task]));
  const known = new Set(base.flatMap((task) => [inOurs.get(task.id)].filter((own) => own && isAlike(own, task))));
  const byTitle = new Map(ours.filter((task) => !known.has(task)).map((task) => [titleKey(task), task]));
  return theirs.map((task) => {
    const old = earlier.get(task);
    if (!old) return { theirs: task, ours: byTitle.get(titleKey(task)) };
    const own = inOurs.get(old.id);
    if (own && [old, task].some((other) => isAlike(other, own))) return { theirs: task, base: old, ours: own };
    // An earlier merge may have given it another id.
    const moved = byTitle.get(titleKey(old));
    return { theirs: task, base: old, ours: moved ?? (own?.status === "done" ? own : undefined) };
  });
}

function isAlike(a: Task, b: Task): boolean {
  return titleKey(a) === titleKey(b);
}

/** The task's title without the id that a checklist or a ticket puts before it. */
export function titleOf({ id: own, title }: Task): string {
  const number = /^(?:(?:ticket|issue) )?#?(\d+)(?:[:.)]| [—–-])/i.exec(title)?.[1];
  const id = explicitId(title) ?? (Number(number) === Number(own) ? number : undefined);
  return (id && title.slice(title.indexOf(id) + id.length).replace(/^[\s\])*:.—–-]+/, "")) || title;
}

/** Remarks in brackets, such as "(done in abc123)", do not count. */
function titleKey(task: Task): string {
  const plain = titleOf(task).replace(/\((?:done|completed?|blocked|depends|see)\b[^()]*\)/gi, "");
  return normalizeTitle(plain) || task.title;
}

/**
 * The ids that their tasks are to have, where ours has given the id to another: the one from an earlier merge, or for
 * a new task the next free one.
 */
export function freeIds(pairs: Paired[], ours: Task[]): Map<string, string> {
  const taken = ours.map(({ id }) => id);
  const used = [...taken, ...pairs.map((pair) => pair.theirs.id)];
  const ids = new Map<string, string>();
  for (const { theirs: task, base, ours: own } of pairs) {
    if ((base && !own) || !splitNumber(task.id) || own?.id === task.id || !taken.includes(task.id)) continue;
    const free = own?.id ?? numbering([...used, task.id])?.() ?? task.id;
    used.push(free);
    ids.set(task.id, free);
  }
  return ids;
}
