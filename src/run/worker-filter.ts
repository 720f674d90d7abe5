import type { RunEvent } from "./events.js";

/** Lets through one worker's events, the checks that its work takes part in, and what concerns the whole run. */
export function workerFilter(worker: number): (event: RunEvent) => boolean {
  let task: string | undefined;
  let group: string[] = [];
  const includesTask = (tasks: string[]) => task !== undefined && tasks.includes(task);
  return (event) => {
    if (event.type === "iteration.started" && (event.worker ?? 1) === worker) task = event.task;
    if (event.type === "iteration.finished" && (event.worker ?? 1) === worker) task = undefined;
    if (event.type === "landing.started") group = event.tasks;
    if (event.type === "iteration.finished") group = group.filter((other) => other !== event.task);
    if (event.type === "landing.split") group = [];
    if (event.type === "landing.started" || event.type === "landing.split") return includesTask(event.tasks);
    if (event.checker && group.length > 0) return includesTask(group);
    return (event.worker ?? worker) === worker;
  };
}
