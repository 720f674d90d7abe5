import * as z from "zod";

/** A field that we can do without: a new shape of it must not cost us the whole event. */
export const lenient = <T extends z.ZodType>(schema: T) => schema.optional().catch(undefined);
export const text = lenient(z.string());
export const amount = lenient(z.number().nonnegative());
/** A number that is added up. Its bound keeps the sum finite. */
export const count = z.number().nonnegative().max(Number.MAX_SAFE_INTEGER).catch(0);
export const toolInput = z.record(z.string(), z.unknown()).catch({});
