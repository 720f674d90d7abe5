import type { Task } from "../task.js";

const NORMAL = 2;
const LEVELS = [
  /^(?:critical|urgent|blocker|highest)\b/,
  /^(?:high|must|important)\b/,
  /^(?:medium|med|normal|should)\b/,
  /^(?:low|could|minor|nice)\b/,
  /^(?:lowest|trivial|optional)\b/,
];

export type Priority = { value: number; isWord: boolean };

/** Reads 3, "3", "P3" or "low". Anything else is no priority, and stays in the task's body. */
export function parsePriority(text: string): Priority | undefined {
  const plain = text.toLowerCase().replace(/^[^a-z0-9-]+/, "");
  const number = /^p?(-?\d{1,15}(?:\.\d+)?)\b/.exec(plain)?.[1];
  if (number !== undefined) return { value: Number(number), isWord: false };
  const level = LEVELS.findIndex((words) => words.test(plain.replaceAll("_", " ")));
  return level < 0 ? undefined : { value: level, isWord: true };
}

/** Where priorities are words, a task without one is normal: it must not wait for those marked "low". */
export function withPriorities(tasks: Task[], priorities: (Priority | undefined)[]): Task[] {
  const given = priorities.filter((priority) => priority !== undefined);
  const usual = given.length > 0 && given.every(({ isWord }) => isWord) ? NORMAL : undefined;
  return tasks.map((task, index) => {
    const priority = priorities[index]?.value ?? usual;
    return priority === undefined ? task : { ...task, priority };
  });
}
