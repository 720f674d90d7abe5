import type * as z from "zod";
import { parseJson } from "../base/json.js";

/** The event on a line of an agent's stream, where it is one that we know. */
export function eventOn<T>(line: string, schema: z.ZodType<T>): T | undefined {
  return schema.safeParse(parseJson(line)).data;
}

/**
 * The JSON that a message consists of, or that stands in its only code fence.
 * Of two fences either might be a quotation, so neither counts.
 */
export function answerIn(message: string): unknown {
  const whole = parseJson(message);
  if (whole !== undefined) return whole;
  const [, fenced, ...rest] = message.split(/^ {0,3}```(?:json)?[ \t]*\r?$/im);
  return fenced !== undefined && rest.length === 1 ? parseJson(fenced) : undefined;
}

/** The agents' validators each assume a dialect of their own, and refuse a schema that names another. */
export function schemaText({ $schema: _dialect, ...schema }: Record<string, unknown>): string {
  return JSON.stringify(schema);
}
