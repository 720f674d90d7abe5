import type { BacklogContent } from "../../../run/prompt.js";
import type { LoopSpec } from "../../../wire/spec.js";
import type { TaskClaims } from "../claims/index.js";
import type { Coordinator } from "../landing/coordinator.js";
import type { Source } from "../sources/source.js";

/** What each step of the loop works with. */
export type Loop = Coordinator & {
  work: LoopSpec;
  source: Source;
  claims: TaskClaims;
  /** The backlog as it was last read. */
  content: BacklogContent;
};
