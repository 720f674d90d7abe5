import * as z from "zod";
import { amount, count, lenient, text, toolInput } from "../fields.js";

const usage = z
  .object({
    input: count,
    output: count,
    cacheRead: count,
    cacheWrite: count,
    cost: lenient(z.object({ total: count })),
  })
  .transform(({ input, output, cacheRead, cacheWrite, cost }) => ({
    cost: cost?.total ?? 0,
    tokens: { input: input + cacheRead + cacheWrite, output },
  }));

const reply = z.object({
  role: z.literal("assistant"),
  content: z.array(lenient(z.object({ type: z.literal("text"), text: z.string() }))),
  model: text,
  usage: lenient(usage),
  stopReason: text,
  errorMessage: text,
  /** Only here does Pi give the status of one of Bedrock's refusals. */
  diagnostics: lenient(z.array(lenient(z.object({ details: z.object({ status: z.number() }) })))),
});
export type Reply = z.infer<typeof reply>;

/** The events of `pi --mode json` that matter to us. */
export const piEvent = z.discriminatedUnion("type", [
  z.object({ type: z.literal("agent_start") }),
  z.object({ type: z.literal("message_end"), message: reply }),
  z.object({ type: z.literal("tool_execution_start"), toolName: z.string(), args: toolInput }),
  z.object({ type: z.literal("compaction_end"), result: z.object({ usage }) }),
  z.object({ type: z.literal("auto_retry_start"), attempt: amount, maxAttempts: amount, errorMessage: z.string() }),
  z.object({ type: z.literal("agent_settled") }),
]);
