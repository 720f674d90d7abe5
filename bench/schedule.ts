import { createHash } from "node:crypto";

/** A task whose agent sleeps for `seconds`. It depends only on tasks before it. */
export type SleepingTask = { id: string; seconds: number; dependsOn: string[] };

/** Tasks of 10 to 30 s, of which each depends on up to two earlier ones. The same seed gives the same tasks. */
export function randomGraph(count: number, seed: string): SleepingTask[] {
  return Array.from({ length: count }, (_, index) => {
    const bytes = createHash("sha256").update(`${seed} ${index}`).digest();
    const roll = (die: number, sides: number) => bytes.readUInt32BE(4 * die) % sides;
    const needed = index === 0 ? [] : [roll(0, index), roll(1, index)].slice(0, roll(2, 3));
    return { id: `t${index}`, seconds: 10 + roll(3, 21), dependsOn: [...new Set(needed)].map((other) => `t${other}`) };
  });
}

/** By task, the greatest sum of `weight` along a chain of dependencies that ends in it. */
function chains(tasks: SleepingTask[], weight: (task: SleepingTask) => number): Map<string, number> {
  const sums = new Map<string, number>();
  for (const task of tasks)
    sums.set(task.id, weight(task) + Math.max(0, ...task.dependsOn.map((id) => sums.get(id) ?? 0)));
  return sums;
}

/** The seconds that no schedule can beat, where a task's work is its agent's sleep and one check. */
export function idealSeconds(tasks: SleepingTask[], workers: number, check: number): number {
  const work = ({ seconds }: SleepingTask) => seconds + check;
  const total = tasks.reduce((sum, task) => sum + work(task), 0);
  return Math.max(...chains(tasks, work).values(), total / workers);
}

/**
 * The seconds that scheduling in waves takes with no overhead. The tasks of one depth start in batches, and each batch
 * waits for its slowest task and is then checked once.
 */
export function wavesSeconds(tasks: SleepingTask[], workers: number, check: number): number {
  const depths = chains(tasks, () => 1);
  let seconds = 0;
  for (const depth of new Set(depths.values())) {
    const wave = tasks.filter(({ id }) => depths.get(id) === depth);
    while (wave.length > 0) seconds += Math.max(...wave.splice(0, workers).map((task) => task.seconds)) + check;
  }
  return seconds;
}
