import type { ClaimStore } from "../../../backlog/claim-store.js";
import type { NewTask } from "../../../backlog/task.js";
import type { TaskStatus } from "../../../backlog/task-status.js";
import type { TaskState } from "../../../run/events.js";
import type { BacklogContent } from "../../../run/prompt.js";
import type { Worker } from "../crew/member.js";
import type { FilesSpec } from "./saved-backlog.js";

/** Where a run's tasks come from. Files take results by `collect` and `writeBack`, and a tracker by `report`. */
export interface Source {
  /** Reads the backlog, and brings the journal and the backlog into agreement, with the edits in an idle worker's copy. */
  read(idleWorker?: Worker): Promise<BacklogContent>;
  /** Goes on with the host's newer files. */
  replace?(spec: FilesSpec): void;
  /** Takes in the agent's edits, and undoes the statuses that it may not set. Returns how it marked its own task. */
  collect?(worker: Worker, task: string): Promise<TaskStatus>;
  /** Writes the journal's statuses to a worker's copy, with its own task as done if that is given. */
  writeBack?(worker: Worker, done?: string): Promise<void>;
  /** Tells the backlog of a task's latest result. Safe to repeat. */
  report?(task: TaskState): Promise<void>;
  /** Adds and amends tasks. Returns false if this backlog cannot hold them. */
  amend?(tasks: NewTask[], notes: { id: string; note: string }[]): Promise<boolean>;
  /** Where sandboxes on other machines claim its tasks, if anywhere. */
  openClaims?(retries: boolean): ClaimStore;
  close?(): Promise<void>;
}
