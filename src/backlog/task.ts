import * as z from "zod";
import { TASK_STATUSES } from "./task-status.js";

const taskStatusSchema = z.enum(TASK_STATUSES);

/** What the journal keeps of a task: all that choosing and checking it needs. */
export const taskSummarySchema = z.object({
  /** Unique in its backlog, and the same when lines move. */
  id: z.string(),
  title: z.string(),
  status: taskStatusSchema,
  /** Lower comes first. Tasks without one come last, in the backlog's order. */
  priority: z.number().optional(),
  dependsOn: z.array(z.string()),
  /** The closed issues that it depends on. Their work may be in another sandbox and nowhere else. */
  closedBlockers: z.array(z.string()).optional(),
  /** Meant for a human: the loop leaves it alone. */
  human: z.boolean(),
  /** The task's own Verify commands. */
  verify: z.array(z.string()),
  /** The model that the task asks for, in place of the agent's. */
  model: z.string().optional(),
  /** The user's backlog had it as done or blocked, and has it as open again. The value differs each time that happens. */
  reopened: z.string().optional(),
});
export type TaskSummary = z.infer<typeof taskSummarySchema>;

export type Task = TaskSummary & {
  /** All that the backlog says about the task, as text for the prompt. */
  body: string;
  /** The backlog marks it as optional, so it comes last and no parent waits for it. */
  optional?: true;
};

export type NewTask = { title: string; body: string };
