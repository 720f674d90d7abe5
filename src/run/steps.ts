import type { BranchRequest } from "../wire/branch-request.js";
import type { TaskState } from "./events.js";
import type { QueuedWork } from "./workers.js";

/** Something that the loop does. Steps run side by side unless they need the same worker, the branch or the backlog. */
export type Step =
  | { do: "work"; worker: number; task: TaskState }
  /** Finish the worker's open iteration. If `cutShort` gives a reason, its result is void and it spends no attempt. */
  | { do: "conclude"; worker: number; cutShort?: string }
  | { do: "pick"; worker: number; among: TaskState[] }
  | { do: "review"; worker: number }
  /** Move unchecked commits to a rescue ref, because their task can no longer be worked on. */
  | { do: "roll-back"; worker: number; task: string }
  | { do: "reset"; worker: number }
  | { do: "catch-up"; worker: number }
  | { do: "block"; worker: number; task: TaskState; reason: string }
  | { do: "land"; group: QueuedWork[] }
  | { do: "answer"; request: BranchRequest }
  | { do: "final-checks" }
  /** Claim the task for this sandbox. Another sandbox may get it first. */
  | { do: "claim"; task: TaskState }
  | { do: "report"; task: TaskState }
  /** With a worker, the user's edits to the backlog in its clone are taken too. */
  | { do: "read"; worker?: number };

/** A task's status must not change while it is being reported, or the report of the change would be lost. */
export type Resource = number | "branch" | "backlog" | "pick" | "review" | `status of ${string}`;

const statusOf = (task: string): Resource => `status of ${task}`;

export function resourcesOf(step: Step): Resource[] {
  switch (step.do) {
    case "pick":
    case "review":
      return [step.worker, step.do];
    case "block":
      return [step.worker, "branch", statusOf(step.task.id)];
    case "land":
      return ["branch", ...step.group.map(({ task }) => statusOf(task))];
    case "answer": {
      const { request } = step;
      return ["branch", ...(request.do === "reject" ? [request.task, ...request.also] : []).map(statusOf)];
    }
    case "final-checks":
      return ["branch", 1];
    case "claim":
      return ["backlog"];
    case "report":
      return ["backlog", statusOf(step.task.id)];
    case "read":
      return step.worker === undefined ? ["backlog"] : ["backlog", step.worker];
    default:
      return [step.worker];
  }
}
