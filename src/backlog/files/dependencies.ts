import type { Task } from "../task.js";
import { backlogError, quoted, type SourceLine } from "./backlog.js";

/** One spelling for "#01", "1" and " 001", or for "us-1" and "US-001". */
export function referenceKey(reference: string): string {
  return reference
    .trim()
    .toLowerCase()
    .replace(/^#/, "")
    .replace(/(?<!\d)0+(?=\d)/g, "");
}

/** The names by which tasks can be referred to. A name that two tasks share refers to neither. */
export class TaskNames {
  readonly #ids = new Map<string, string | undefined>();

  add(name: string, id: string): void {
    const key = referenceKey(name);
    this.#ids.set(key, this.#ids.has(key) && this.#ids.get(key) !== id ? undefined : id);
  }

  find(reference: string): string | undefined {
    return this.#ids.get(referenceKey(reference));
  }
}

export function unknownDependency(location: SourceLine, id: string, reference: string): Error {
  return backlogError(
    location,
    `task ${quoted(id)} depends on ${quoted(reference)}, which names no task`,
    "Correct the dependency, or remove it.",
  );
}

/** A depth-first search with a stack of its own, since a chain can be as long as the backlog. */
export function refuseCycles(tasks: Task[], locate: (index: number) => SourceLine): void {
  const indexes = new Map(tasks.map(({ id }, index) => [id, index]));
  const state = new Map<string, "entered" | "left">();
  for (const root of tasks) {
    if (state.has(root.id)) continue;
    const path = [{ task: root, next: 0 }];
    state.set(root.id, "entered");
    for (let top = path.at(-1); top; top = path.at(-1)) {
      const id = top.task.dependsOn[top.next++];
      if (id === undefined) {
        state.set(top.task.id, "left");
        path.pop();
        continue;
      }
      const index = indexes.get(id) ?? -1;
      if (state.get(id) === "entered") throw cycle(locate(index), [...path.map(({ task }) => task.id), id]);
      const task = tasks[index];
      if (!task || state.has(id)) continue;
      state.set(id, "entered");
      path.push({ task, next: 0 });
    }
  }
}

function cycle(location: SourceLine, path: string[]): Error {
  const ids = path.slice(path.indexOf(path.at(-1) ?? ""));
  const shown = ids.length > 12 ? [...ids.slice(0, 10), "…", ...ids.slice(-1)] : ids;
  return backlogError(
    location,
    `the dependencies form a cycle: ${shown.join(" → ")}`,
    "Remove one of these dependencies.",
  );
}
