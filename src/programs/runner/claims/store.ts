import type { ForeignClaims } from "../../../run/claims.js";
import type { TaskState } from "../../../run/events.js";

/** Somewhere that sandboxes claim tasks: the engine, or GitHub. */
export interface ClaimStore {
  /** The others' claims. Also makes known what this sandbox has finished. */
  look(): Promise<ForeignClaims>;
  /** Whether the task is this sandbox's now. If not, the next look says whose it is. Safe to repeat. */
  take(task: TaskState): Promise<boolean>;
  release(task: TaskState): Promise<void>;
  /** Lets the unfinished claims lapse. */
  close(): Promise<void>;
}
