import type { BacklogContent } from "../../../run/prompt.js";
import type { RunState } from "../../../run/state.js";
import type { LoopSpec } from "../../../wire/spec.js";
import type { TaskClaims } from "../claims/index.js";
import type { Job } from "../job.js";
import type { Source } from "../sources/source.js";

/** What each step of the loop works with. */
export type Loop = Job & {
  work: LoopSpec;
  state: RunState;
  source: Source;
  claims: TaskClaims;
  /** The backlog as it was last read. */
  content: BacklogContent;
};
