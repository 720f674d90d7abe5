import * as z from "zod";
import { listOf, text } from "../values.js";

export const servicesSchema = z
  .strictObject({
    from: listOf(text),
    only: listOf(text),
    profiles: listOf(text),
    /** Their keys are Compose's, and are checked with those of the files. */
    add: z.record(z.string(), z.record(z.string(), z.unknown())),
  })
  .partial()
  .refine(({ from, only, profiles }) => from || !(only || profiles), {
    error: "`only` and `profiles` choose from a Compose file: name it with `from`",
  });
export type ServicesConfig = z.infer<typeof servicesSchema>;
