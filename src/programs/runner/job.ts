import type { RunSpec } from "../../wire/spec.js";
import type { Inbox } from "./backlog-inbox.js";
import type { Journal } from "./journal.js";
import type { Budgets } from "./loop/budgets.js";

/** What the runner was last asked to do, while it does it. */
export type Job = {
  spec: RunSpec;
  journal: Journal;
  inbox: Inbox;
  budgets: Budgets;
  /** Aborts when the user asks to stop now. */
  signal: AbortSignal;
  /** A restart has begun it, and no command of the user's. */
  isUnattended: boolean;
};
