import { UsageError } from "../../../base/errors.js";
import type { Task } from "../../task.js";
import type { TaskStatus } from "../../task-status.js";
import { type Backlog, NoTask } from "../backlog.js";
import { parseBacklog, withStatuses, withTasks } from "../index.js";
import { mergeFiles, type Sides } from "./files.js";
import { freeIds, type Paired, pairTasks, titleOf } from "./identity.js";
import { renumbered } from "./renumber.js";

/** `leftOut` describes the changes of theirs that the merged backlog lacks. */
export type MergedBacklog = { backlog: Backlog; leftOut: string[] };

/**
 * Brings what they changed since the base into our backlog: statuses, new tasks, notes and moves. There is never a
 * conflict, and a second time changes nothing. Throws where ours is needed and cannot be read.
 */
export function mergeBacklogs({ base, ours, theirs }: Sides): MergedBacklog {
  if (isSameBacklog(base, theirs) || isSameBacklog(ours, theirs)) return { backlog: ours, leftOut: [] };
  if (isSameBacklog(base, ours)) return { backlog: theirs, leftOut: [] };
  const own = parseTasks(ours);
  if (own.length === 0) return { backlog: ours, leftOut: [] };

  const sides = withFreeIds({ base, ours, theirs }, own);
  const [old, other] = [tryParseTasks(sides.base) ?? [], tryParseTasks(sides.theirs) ?? []];
  const pairs = pairTasks(old, own, other);
  const merged = other.length > 0 ? mergeText(sides, pairs, own) : undefined;
  const clashes = merged?.clashes ?? [ours.path];
  const orphans = pairs.filter((pair) => pair.base && !pair.ours && pair.theirs.status !== pair.base.status);
  const { backlog, readded } = applyMissingChanges(merged?.backlog ?? ours, old, other);
  return {
    backlog,
    leftOut: [
      ...readded
        .filter(({ verify, dependsOn }) => verify.length + dependsOn.length > 0)
        .map((task) => `"${titleOf(task)}" is added without its Verify command and dependencies`),
      ...clashes.map((path) => `${path}: where both sides changed the same text, yours stands`),
      ...orphans.flatMap(({ theirs: { id, status } }) =>
        own.some((task) => task.id === id) ? `${id} is ${status} in the sandbox, but has another title here` : [],
      ),
    ],
  };
}

export function isSameBacklog(a: Backlog, b: Backlog): boolean {
  return a.files.size === b.files.size && [...a.files].every(([path, bytes]) => b.files.get(path)?.equals(bytes));
}

/** The backlog's tasks. There are none if it is missing or has been emptied. */
export function parseTasks(backlog: Backlog): Task[] {
  try {
    return parseBacklog(backlog).tasks;
  } catch (error) {
    if (error instanceof NoTask) return [];
    throw error;
  }
}

/** The backlog's tasks, or undefined if it cannot be parsed. */
export function tryParseTasks(backlog: Backlog): Task[] | undefined {
  try {
    return parseTasks(backlog);
  } catch (error) {
    if (error instanceof UsageError) return undefined;
    throw error;
  }
}

/** Renumbers their tasks whose ids our side has used, unless a task or a dependency would be lost by that. */
function withFreeIds(sides: Sides, own: Task[]): Sides {
  const [old, other] = [tryParseTasks(sides.base) ?? [], tryParseTasks(sides.theirs) ?? []];
  const ids = freeIds(pairTasks(old, own, other), own);
  const changed = (backlog: Backlog, before: Task[]) => {
    const moves = before.flatMap(({ id }) => (ids.has(id) ? [[id, ids.get(id) ?? id] as const] : []));
    if (moves.length === 0) return backlog;
    const result = renumbered(backlog, parseBacklog(backlog).kind, new Map(moves));
    const after = tryParseTasks(result) ?? [];
    const uses = (tasks: Task[], id: string) =>
      tasks.flatMap((task) => [task.id, ...task.dependsOn]).filter((used) => used === id).length;
    const isSound =
      after.length === before.length && moves.every(([from, to]) => uses(before, from) === uses(after, to));
    return isSound ? result : undefined;
  };
  const [base, theirs] = [changed(sides.base, old), changed(sides.theirs, other)];
  return base && theirs ? { base, ours: sides.ours, theirs } : sides;
}

/** Where both sides have changed a status, done wins, and otherwise ours. */
function statusFor({ base, ours, theirs }: Paired): TaskStatus {
  const before = base?.status ?? "open";
  if (!ours) return base ? before : theirs.status;
  if (theirs.status === before) return ours.status;
  return ours.status === before || theirs.status === "done" ? theirs.status : ours.status;
}

/** With the statuses made equal first, a tick never clashes with an edit. Undefined where the result is unsound. */
function mergeText(sides: Sides, pairs: Paired[], own: Task[]): ReturnType<typeof mergeFiles> | undefined {
  const { kind } = parseBacklog(sides.ours);
  const hasBase = pairs.some(({ base }) => base);
  if (!hasBase && kind !== "tickets") return { backlog: sides.ours, clashes: [] };
  const withMergedStatuses = (side: keyof Sides) => {
    const statuses = pairs.flatMap((pair) => (pair[side] ? [[pair[side].id, statusFor(pair)] as const] : []));
    return statuses.length > 0 ? withStatuses(sides[side], new Map(statuses)) : sides[side];
  };
  const aligned = {
    base: withMergedStatuses("base"),
    ours: withMergedStatuses("ours"),
    theirs: withMergedStatuses("theirs"),
  };
  const merged = mergeFiles(aligned, kind);
  const tasks = tryParseTasks(merged.backlog);
  const newTasks = pairs.filter(({ base, ours }) => !base && !ours);
  if (!tasks?.length || tasks.length > own.length + newTasks.length) return undefined;
  // They may have tidied finished tasks away, but no other.
  const open = (tryParseTasks(aligned.ours) ?? own).filter(({ status }) => status !== "done");
  const found = new Set(pairTasks(open, [], tasks).map(({ base }) => base));
  const titles = new Set(tasks.map(({ title }) => title));
  return open.every((task) => found.has(task) || titles.has(task.title)) ? merged : undefined;
}

/** Applies every status and new task that the text merge missed. The `readded` tasks have only a title and a body. */
function applyMissingChanges(backlog: Backlog, base: Task[], theirs: Task[]): { backlog: Backlog; readded: Task[] } {
  const { kind, tasks } = parseBacklog(backlog);
  if (kind === "goal") return { backlog, readded: [] };
  const readded = pairTasks(base, tasks, theirs).flatMap((pair) => (pair.base || pair.ours ? [] : pair.theirs));
  const whole = withTasks(
    backlog,
    readded.map((task) => ({ title: titleOf(task), body: task.body })),
  );
  const pairs = pairTasks(base, parseTasks(whole), theirs);
  const statuses = new Map(pairs.flatMap((pair) => (pair.ours ? [[pair.ours.id, statusFor(pair)]] : [])));
  return { backlog: withStatuses(whole, statuses), readded };
}
