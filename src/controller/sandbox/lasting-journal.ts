import { setTimeout as sleep } from "node:timers/promises";
import { SandboxError } from "../../base/errors.js";
import type { RunEvent } from "../../run/events.js";
import { liveJournal } from "./journal.js";
import type { BasicSandbox } from "./sandbox.js";

/** An engine takes seconds to learn that a container has died, and until then each connection to it fails. */
const MOST_FRUITLESS = 10;
const RETRY_MS = 1_000;
/** A connection that has lasted this long was to a run that was only quiet. */
const HEALTHY_MS = 30_000;

/** A run's events, as `liveJournal` gives them, but across the restarts of an engine that resumes a run by itself. */
export async function* lastingJournal(
  sandbox: BasicSandbox,
  run: number,
  signal?: AbortSignal,
): AsyncGenerator<RunEvent> {
  const { engine, identity } = sandbox;
  let last = 0;
  let hasEnded = false;
  for (let fruitless = 0; fruitless < MOST_FRUITLESS; fruitless++) {
    const began = Date.now();
    try {
      for await (const event of liveJournal(sandbox, run, signal)) {
        if (event.seq <= last) continue;
        [last, fruitless] = [event.seq, 0];
        hasEnded ||= event.type === "run.finished";
        yield event;
      }
    } catch (error) {
      if (last === 0 || !engine.awaitRestart || !(error instanceof SandboxError)) throw error;
    }
    if (hasEnded || run === 0 || !engine.awaitRestart) return;
    if (Date.now() - began > HEALTHY_MS) fruitless = 0;
    await sleep(RETRY_MS, undefined, { signal });
    // An engine that does not answer may only have been out of reach for a moment.
    const [restart] = await Promise.allSettled([engine.awaitRestart(identity, signal)]);
    signal?.throwIfAborted();
    if (restart.status === "fulfilled" && !restart.value) return;
  }
}
