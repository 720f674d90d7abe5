import * as z from "zod";
import type { RunEvent } from "../../run/events.js";
import { failureOf } from "../../views/summary.js";
import { onRedSchema } from "../../wire/spec.js";
import { readRequest } from "../load/request.js";
import { saveRuns } from "../report/save-runs.js";
import { fetchWork } from "../sandbox/fetch.js";
import { followRun } from "../sandbox/follow.js";
import { keepAwake } from "../sandbox/keep-awake.js";
import { readStatus } from "../sandbox/status.js";
import { up as bringUp, openSandbox } from "../sandbox/up.js";
import { contextFrom, emitOf, parseOptions } from "./options.js";
import { isPublic } from "./public-events.js";
import type { Status, UpOptions } from "./types.js";

const text = z.string().min(1);
const limit = z.int().min(1);
const { shape } = z
  .object({
    template: text,
    tasks: text,
    prompt: text,
    only: z.array(text),
    forget: z.boolean(),
    retry: z.boolean(),
    watch: z.boolean(),
    watchInterval: text,
    maxIterations: limit,
    maxTurns: limit,
    model: text,
    onRed: onRedSchema,
    withChanges: z.boolean(),
    mount: z.boolean(),
    loop: z.boolean(),
    detach: z.boolean(),
  })
  .partial();

/**
 * Does what `sandbox up` does, and resolves when the run has ended and its work is fetched: `run.stopReason` says how.
 * Rejects if the run cannot start, or is interrupted.
 */
export async function up(options: UpOptions = {}): Promise<Status> {
  const { cwd, env, onProgress, name, approve, onEvent, signal, ...rest } = options;
  const { detach, ...flags } = parseOptions("up", shape, rest);
  signal?.throwIfAborted();

  const emit = emitOf({ onProgress });
  const ask = async (lines: string[]) => (await approve?.(lines)) === true;
  const request = await readRequest({ ...contextFrom({ cwd, env }), name, flags, approve: ask, emit });
  await using sandbox = await openSandbox(request);
  const started = await bringUp(sandbox, request);
  await keepAwake(sandbox, started);
  const { run, wasActive } = started;
  if (wasActive && (detach || flags.loop === false)) return await readStatus(sandbox);

  const pass = (event: RunEvent) => isPublic(event) && onEvent?.(event);
  const summary = await followRun(sandbox, started, { onEvent: pass, untilReady: detach && run > 0, signal }).catch(
    (error: unknown) => {
      signal?.throwIfAborted();
      throw error;
    },
  );
  const failure = run === 0 && failureOf(sandbox.identity.name, summary);
  if (failure) throw failure;
  if (run > 0 && summary.stopReason) {
    await fetchWork(sandbox);
    await saveRuns(sandbox);
  }
  return await readStatus(sandbox);
}
