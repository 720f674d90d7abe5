import * as z from "zod";
import { UsageError } from "../../../base/errors.js";
import { engineNameSchema } from "../../../config/engine.js";
import type { Interruptible, Target } from "../results.js";
import type { SandboxOptions } from "../types.js";

/** Splits a function's options into its target and its own. A mistyped one is refused: it must not mean no limit. */
export function parseOptions<Shape extends z.ZodRawShape>(what: string, shape: Shape, options: SandboxOptions) {
  const { cwd = process.cwd(), env: given = process.env, engine, onProgress, name, ...own } = options;
  const parsed = z.strictObject(shape).safeParse(own);
  const chosen = engineNameSchema.optional().safeParse(engine);
  if (!chosen.success)
    throw new UsageError(`${what} was given a wrong engine`, { detail: z.prettifyError(chosen.error) });
  if (!parsed.success) {
    throw new UsageError(`${what} was given wrong options`, { detail: z.prettifyError(parsed.error) });
  }
  const env = engine ? { ...given, SANDBOX_ENGINE: engine } : given;
  const target: Target = { cwd, env, name, emit: (progress) => onProgress?.(progress) };
  return [target, parsed.data] as const;
}

/** Work that the caller's signal has ended rejects with the signal's reason, once it has cleaned up. */
export function abortedBy(signal: AbortSignal | undefined): Interruptible {
  return (work) => work(signal).catch((error: unknown) => Promise.reject(signal?.aborted ? signal.reason : error));
}

export const flag = z.boolean().optional();
export const text = z.string().min(1).optional();
export const positive = z.int().min(1).optional();
