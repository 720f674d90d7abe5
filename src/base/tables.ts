import { readFileSync } from "node:fs";
import { parse } from "yaml";
import * as z from "zod";
import { assetPath } from "../assets.js";

/** One of the tables in assets/tables/. The returned function reads it when it is first needed. */
export function assetTable<T>(name: string, schema: z.ZodType<T>): () => T {
  let table: T | undefined;
  return () => (table ??= schema.parse(parse(readFileSync(assetPath(`assets/tables/${name}.yaml`), "utf8"))));
}

export const listsByName = z.record(z.string(), z.array(z.string()));
export const regExpSchema = z.string().transform((source) => new RegExp(source));
