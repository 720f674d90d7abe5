import * as z from "zod";
import { UsageError } from "../../base/errors.js";
import type { Emit } from "../../base/progress.js";
import type { Context } from "../sandbox/sandbox.js";
import type { Options } from "./types.js";

export function contextFrom(options: Options): Context {
  const { cwd = process.cwd(), env = process.env } = options;
  return { cwd, env, emit: emitOf(options) };
}

export function emitOf({ onProgress }: Options): Emit {
  return (progress) => onProgress?.(progress);
}

const COMMON = ["cwd", "env", "onProgress", "name"];

/** A function's own options. One that is mistyped is refused: it must not mean no limit, or no dry run. */
export function parseOptions<Shape extends z.ZodRawShape>(what: string, shape: Shape, options: object) {
  const own = Object.entries(options).filter(([key]) => !COMMON.includes(key));
  const parsed = z.strictObject(shape).safeParse(Object.fromEntries(own));
  if (parsed.success) return parsed.data;
  throw new UsageError(`${what} was given wrong options`, { detail: z.prettifyError(parsed.error) });
}

export const choice = z.boolean().optional();
export const runOption = z.int().min(1).optional();
