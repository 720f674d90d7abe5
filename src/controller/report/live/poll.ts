import { setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "../../../base/errors.js";
import type { Emit } from "../../../base/progress.js";

const POLL_MS = 1_500;
/** A long night's report takes seconds to build. It is then built less often, but the pause is at most this. */
const LONGEST_PAUSE_MS = 10_000;

/**
 * Takes the step again and again until the signal, and yields after each why it failed, if it did. One failure alone
 * gets no warning, because a sandbox that stops in the middle of a step causes one.
 */
export async function* poll(step: () => Promise<void>, emit: Emit, signal: AbortSignal) {
  let failures = 0;
  while (!signal.aborted) {
    const began = Date.now();
    const failure = await step().then(() => undefined, messageOf);
    failures = failure === undefined ? 0 : failures + 1;
    if (failures === 2) emit({ type: "warning", text: `the page cannot be kept current: ${failure}` });
    yield failure;
    const pause = Math.min(LONGEST_PAUSE_MS, Math.max(POLL_MS, Date.now() - began));
    await Promise.allSettled([sleep(pause, undefined, { signal })]);
  }
}
