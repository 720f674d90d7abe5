import { existsSync, readFileSync } from "node:fs";
import type * as z from "zod";
import { SandboxError } from "./errors.js";

/** Reads a JSON file that one of the programs in a container wrote. Returns undefined if the file is missing. */
export function readStored<T>(path: string, schema: z.ZodType<T>): T | undefined {
  return existsSync(path) ? schema.parse(JSON.parse(readFileSync(path, "utf8"))) : undefined;
}

/** Reads JSON that comes from a sandbox, where another release may have written it. */
export function parseStored<T>(text: string, schema: z.ZodType<T>, what: string): T {
  try {
    return schema.parse(JSON.parse(text));
  } catch (cause) {
    throw new SandboxError(`this release cannot read ${what}`, {
      cause,
      detail: text.slice(0, 400),
      remedy: "If a newer release of sandbox made this sandbox, use that one.",
    });
  }
}
