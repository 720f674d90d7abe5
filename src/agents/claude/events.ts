import * as z from "zod";
import { amount, lenient, text, toolInput } from "../fields.js";

const block = z.discriminatedUnion("type", [
  z.object({ type: z.literal("text"), text: z.string() }),
  z.object({ type: z.literal("tool_use"), name: z.string(), input: toolInput }),
]);

const assistant = z.object({
  type: z.literal("assistant"),
  message: z.object({ model: text, content: z.array(lenient(block)) }),
  /** Set on a subagent's messages. */
  parent_tool_use_id: z.string().nullish(),
  /** Set where the text is the program's account of a failure, and not the model's. */
  error: text,
});

const init = z.object({ type: z.literal("system"), subtype: z.literal("init"), session_id: z.uuid() });

/** A Stop hook has answered the agent's last message, so another turn follows. A tool's output is no `text` block. */
const stopHook = z.object({
  type: z.literal("user"),
  parent_tool_use_id: z.null(),
  message: z.object({
    content: z.tuple([z.object({ type: z.literal("text"), text: z.string().startsWith("Stop hook feedback:") })]),
  }),
});

const retry = z.object({
  type: z.literal("system"),
  subtype: z.literal("api_retry"),
  attempt: amount,
  max_retries: amount,
  error_status: amount,
  error: text,
});

const rateLimit = z.object({
  type: z.literal("rate_limit_event"),
  rate_limit_info: z.object({
    status: text,
    resetsAt: amount,
    rateLimitType: text,
    isUsingOverage: lenient(z.boolean()),
    utilization: amount,
    unifiedWindows: lenient(z.record(z.string(), lenient(z.object({ utilization: amount, resetsAt: amount })))),
  }),
});

const modelUsage = z.object({
  inputTokens: amount,
  outputTokens: amount,
  cacheReadInputTokens: amount,
  cacheCreationInputTokens: amount,
  /** It is "unknown" where Claude Code has invented the price. */
  costBasis: text,
});

const result = z.object({
  type: z.literal("result"),
  subtype: z.string(),
  is_error: z.boolean(),
  num_turns: amount,
  terminal_reason: text,
  api_error: text,
  api_error_type: text,
  api_error_status: amount,
  result: text,
  errors: lenient(z.array(z.string())),
  structured_output: z.unknown().optional(),
  total_cost_usd: amount,
  modelUsage: lenient(z.record(z.string(), modelUsage)),
});

/** The events of `claude --output-format stream-json` that matter to us. */
export const claudeEvent = z.discriminatedUnion("type", [
  assistant,
  z.discriminatedUnion("subtype", [init, retry]),
  stopHook,
  rateLimit,
  result,
]);

export type AssistantEvent = z.infer<typeof assistant>;
export type RetryEvent = z.infer<typeof retry>;
export type RateLimit = z.infer<typeof rateLimit>["rate_limit_info"];
export type ResultEvent = z.infer<typeof result>;
