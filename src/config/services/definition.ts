import * as z from "zod";
import { toDotPath } from "zod/v4/core";
import { UsageError } from "../../base/errors.js";
import { wording } from "../parse.js";
import { interpolate, type Lookup } from "./interpolate.js";
import { lookupIn, newUsage, type Variables } from "./variables.js";

/** What one file says of a service. Its paths start from `folder`. For the keys in `replaces`, earlier parts do not count. */
export type Part = { keys: Record<string, unknown>; replaces: string[]; where: string; folder: string };

export type Given<T> = { value: T; where: string; folder: string };

/**
 * A service as the files define it. A key is interpolated and checked only when it is asked for, so that nothing is
 * needed of a service that does not run.
 */
export class Definition {
  readonly usage = newUsage();
  readonly lookup: Lookup;

  constructor(
    readonly name: string,
    private readonly parts: Part[],
    readonly variables: Variables,
  ) {
    this.lookup = lookupIn(variables, this.usage);
  }

  get keys(): string[] {
    return [...new Set(this.parts.flatMap(({ keys }) => Object.keys(keys)))].filter((key) => this.has(key));
  }

  has(key: string): boolean {
    return this.partsWith(key).length > 0;
  }

  /** The file and the path of a key, or of the service where it has no such key. */
  where(key = ""): string {
    const part = this.partsWith(key).at(-1);
    return part ? `${part.where}.${key}` : (this.parts.at(-1)?.where ?? this.name);
  }

  /** The key's value in each part, for a key whose values add up. */
  all<T>(key: string, schema: z.ZodType<T>): Given<T>[] {
    return this.partsWith(key).map((part) => this.read(part, key, schema));
  }

  /** The items of a list, from all parts. One item may stand for a list. */
  items<T>(key: string, schema: z.ZodType<T>): Given<T>[] {
    const list = z.preprocess((input) => [input].flat(), z.array(schema));
    return this.all(key, list).flatMap((given) => given.value.map((value) => ({ ...given, value })));
  }

  /** The value of a key that a later part replaces. */
  last<T>(key: string, schema: z.ZodType<T>): T | undefined {
    const part = this.partsWith(key).at(-1);
    return part && this.read(part, key, schema).value;
  }

  private partsWith(key: string): Part[] {
    const start = this.parts.findLastIndex(({ replaces }) => replaces.includes(key));
    return this.parts.slice(Math.max(0, start)).filter(({ keys }) => (keys[key] ?? null) !== null);
  }

  private read<T>({ keys, where: owner, folder }: Part, key: string, schema: z.ZodType<T>): Given<T> {
    const where = `${owner}.${key}`;
    const fill = (value: unknown): unknown => {
      if (typeof value === "string") return interpolate(value, this.lookup, where);
      if (typeof value !== "object" || value === null) return value;
      if (Array.isArray(value)) return value.map(fill);
      return Object.fromEntries(Object.entries(value).map(([name, inner]) => [name, fill(inner)]));
    };
    return { value: parseValue(schema, fill(keys[key]), where), where, folder };
  }
}

/** Reads from a service that may not run, where a missing variable or a mistake must stop nothing. */
export function unlessInvalid<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (error instanceof UsageError) return undefined;
    throw error;
  }
}

export function parseValue<T>(schema: z.ZodType<T>, value: unknown, where: string): T {
  const { data, error } = schema.safeParse(value, { error: wording });
  if (!error) return data;
  const [issue] = error.issues;
  const path = toDotPath((issue?.path ?? []).filter((step) => typeof step === "string"));
  throw new UsageError([where, path, issue?.message].filter(Boolean).join(": "));
}

/** Compose takes most mappings also as a list. `entryOf` gives the entry that an item of such a list stands for. */
export function mappingOf<Value extends z.ZodType>(value: Value, entryOf: (item: string) => [string, unknown]) {
  const asMapping = (input: unknown) =>
    Array.isArray(input) && input.every((item) => typeof item === "string")
      ? Object.fromEntries(input.map(entryOf))
      : input;
  return z.preprocess(asMapping, z.record(z.string(), value));
}

/** The long form of a key, or a short one that `expand` turns into it. */
export function longOrShort<Long extends z.ZodType>(long: Long, expand: (short: string) => unknown) {
  return z.preprocess((input) => (typeof input === "string" ? expand(input) : input), long);
}
