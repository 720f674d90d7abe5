import type { TaskState } from "../run/events.js";
import type { ForeignClaims } from "./claim.js";

/** A place where sandboxes claim tasks: the engine, or a tracker. */
export interface ClaimStore {
  /** Returns the other sandboxes' claims, and publishes what this sandbox has finished. */
  look(): Promise<ForeignClaims>;
  /** Whether the task is this sandbox's now. If not, the next look says whose it is. Safe to repeat. */
  take(task: TaskState): Promise<boolean>;
  release(task: TaskState): Promise<void>;
  /** Lets the unfinished claims lapse. */
  close(): Promise<void>;
}
