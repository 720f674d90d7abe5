import { once } from "node:events";
import { PassThrough } from "node:stream";
import * as z from "zod";
import { UsageError } from "../../base/errors.js";
import type { RunEvent } from "../../run/events.js";
import { isActive } from "../../run/summary.js";
import { findSandbox } from "../sandbox/find.js";
import { followRun } from "../sandbox/follow.js";
import { readJournal } from "../sandbox/journal.js";
import { readStatus } from "../sandbox/status.js";
import { contextFrom, parseOptions, runOption } from "./options.js";
import { isPublic } from "./public-events.js";
import type { Event, EventOptions } from "./types.js";

/**
 * A run's events from its first, as `sandbox logs -f` shows them: it ends when the run does, and throws if that is
 * interrupted meanwhile. Leaving the loop leaves the run going.
 */
export async function* events(options: EventOptions = {}): AsyncGenerator<Event, void, undefined> {
  const { run: chosen, signal } = parseOptions(
    "events",
    { run: runOption, signal: z.instanceof(AbortSignal).optional() },
    options,
  );
  await using sandbox = await findSandbox(contextFrom(options), options.name);
  const { name, state, run: last } = await readStatus(sandbox);
  const run = chosen ?? last?.number;
  if (!last || !run || run > last.number) {
    const remedy = last ? `Its last run is ${last.number}.` : `Start one: sandbox up ${name}`;
    throw new UsageError(`${name} has no run ${chosen ?? "yet"}`, { remedy });
  }
  const isLive = run === last.number && isActive(state);
  const read: Source = (onEvent, signal) =>
    isLive ? followRun(sandbox, { run, since: 1 }, { onEvent, signal }) : readJournal(sandbox, run, onEvent);
  for await (const event of pulled(read, signal)) if (isPublic(event)) yield event;
}

type Source = (onEvent: (event: RunEvent) => Promise<void>, signal: AbortSignal) => Promise<unknown>;

/** The source waits for a slow reader, and its failure comes after the events that it had handed over. */
async function* pulled(source: Source, signal: AbortSignal | undefined): AsyncGenerator<RunEvent> {
  signal?.throwIfAborted();
  const left = new AbortController();
  const stop = signal ? AbortSignal.any([signal, left.signal]) : left.signal;
  const queue = new PassThrough({ objectMode: true });
  const hand = async (event: RunEvent) => {
    stop.throwIfAborted();
    if (!queue.write(event)) await once(queue, "drain", { signal: stop });
  };
  const ended = Promise.allSettled([source(hand, stop).finally(() => queue.end())]);
  try {
    for await (const event of queue) {
      signal?.throwIfAborted();
      yield event;
    }
  } finally {
    left.abort();
    await ended;
  }
  signal?.throwIfAborted();
  const [outcome] = await ended;
  if (outcome.status === "rejected") throw outcome.reason;
}
