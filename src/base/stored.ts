import { existsSync, readFileSync } from "node:fs";
import type * as z from "zod";

/** Reads a JSON file that one of the programs in a container wrote. Undefined where there is none. */
export function readStored<T>(path: string, schema: z.ZodType<T>): T | undefined {
  return existsSync(path) ? schema.parse(JSON.parse(readFileSync(path, "utf8"))) : undefined;
}
