import { once } from "node:events";
import { PassThrough } from "node:stream";
import * as z from "zod";
import type { UpFlags } from "../../../config/up-flags.js";
import type { RunEvent } from "../../../run/events.js";
import { onRedSchema } from "../../../wire/spec.js";
import { logs } from "../logs.js";
import type { Event, EventOptions, Status, UpOptions } from "../types.js";
import { upToStatus } from "../up.js";
import { flag, parseOptions, positive, text } from "./options.js";
import { isPublic } from "./public-events.js";

const UP_FLAGS = {
  template: text,
  tasks: text,
  prompt: text,
  only: z.array(text.unwrap()).optional(),
  forget: flag,
  retry: flag,
  watch: flag,
  watchInterval: text,
  pr: flag,
  parallel: positive,
  maxIterations: positive,
  maxTurns: positive,
  model: text,
  onRed: onRedSchema.optional(),
  withChanges: flag,
  mount: flag,
  loop: flag,
} satisfies Record<keyof UpFlags, z.ZodType>;

/**
 * Does what `sandbox up` does, and resolves when the run has ended and its work is fetched: `run.stopReason` says how.
 * Rejects if the run cannot start, or is interrupted.
 */
export async function up(options: UpOptions = {}): Promise<Status> {
  const { approve, onEvent, signal, ...rest } = options;
  const [target, { detach, ...flags }] = parseOptions("up", { ...UP_FLAGS, detach: flag }, rest);
  signal?.throwIfAborted();
  const ask = async (lines: string[]) => (await approve?.(lines)) === true;
  const watch = () => ({ onEvent: (event: RunEvent) => isPublic(event) && onEvent?.(event) });
  return upToStatus({ ...target, flags, approve: ask }, { detach, signal, watch });
}

/**
 * Yields a run's events from its first, as `sandbox logs -f` shows them. It ends when the run does, and throws if the
 * run is interrupted. Leaving the loop leaves the run going.
 */
export async function* events(options: EventOptions = {}): AsyncGenerator<Event, void, undefined> {
  const shape = { run: positive, worker: positive, signal: z.instanceof(AbortSignal).optional() };
  const [target, { run, worker, signal }] = parseOptions("events", shape, options);
  const read: Source = (onEvent, signal) => logs(target, { run, worker, follow: true, signal }, () => ({ onEvent }));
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
