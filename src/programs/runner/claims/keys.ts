import { createHash } from "node:crypto";
import type { TaskSummary } from "../../../backlog/task.js";
import { storedTitles, titleWords, withoutRemarks } from "../../../run/backlog/titles.js";
import { isTrackerSource, type SourceSpec } from "../../../wire/spec.js";

/** A task is claimed under `key`. Release 0.1.0 may have claimed it under one of the `earlier` keys. */
export type TaskKeys = { key: string; earlier: string[] };

type Named = Pick<TaskSummary, "id" | "title" | "reopened">;

/** An issue is known by its number. A backlog file differs from branch to branch, and reuses its ids. */
export function taskKeys(source: SourceSpec, branch: string | undefined): (task: Named) => TaskKeys {
  const known = new Map<string, TaskKeys>();
  return (task) => {
    const name = JSON.stringify([task.id, task.title, task.reopened]);
    const keys = known.get(name) ?? keysOf(source, branch, task);
    known.set(name, keys);
    return keys;
  };
}

function keysOf(source: SourceSpec, branch: string | undefined, { id, title, reopened }: Named): TaskKeys {
  if (isTrackerSource(source)) return { key: hash([source.repository.toLowerCase(), id]), earlier: [] };
  const place = [branch, source.from === "files" && source.path, id];
  const plain = withoutRemarks(title);
  // No claim from before a task was reopened holds.
  if (reopened) return { key: hash([...place, titleWords(plain), reopened]), earlier: [] };
  return {
    // That release dropped all between the first and the last bracket, so its keys for such titles name several tasks.
    key: hash([...place, titleWords(plain), ...(plain.includes("(") ? ["with brackets"] : [])]),
    earlier: storedTitles(id, title).map((stored) => hash([...place, titleWords(stored.replace(/\(.*\)/, ""))])),
  };
}

function hash(identity: unknown[]): string {
  return createHash("sha256").update(JSON.stringify(identity)).digest("base64url").slice(0, 16);
}
