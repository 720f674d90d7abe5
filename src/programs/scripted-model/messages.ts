import * as z from "zod";
import type { Step } from "../../wire/scripted-model.js";
import { type Api, type Headers, inSeconds, sendError, sendEvents, sendJson } from "./api.js";
import type { Question } from "./player.js";
import { ANSWER_TOOL, newId, replyOf, schemaIn, textOf, textual } from "./reply.js";

const LIMIT = "anthropic-ratelimit-unified";

const block = z.object({ type: z.string(), text: z.string().optional(), content: textual.optional() });
const requestSchema = z.object({
  model: z.string(),
  // A client that is refused a thread sends the whole conversation each time.
  thread: z.never("the scripted model keeps no thread").optional(),
  stream: z.boolean().default(false),
  tools: z.array(z.object({ name: z.string(), input_schema: z.unknown().optional() })).default([]),
  messages: z.array(z.object({ role: z.string(), content: z.union([z.string(), z.array(block)]) })),
});

type Block = { type: "text"; text: string } | { type: "tool_use"; id: string; name: string; input: unknown };

/** Anthropic's Messages API. */
export const messages: Api = {
  question(body) {
    const { model, stream, tools, messages } = requestSchema.parse(body);
    const answerTool = tools.find(({ name }) => name === ANSWER_TOOL);
    const blocks = messages.flatMap(({ content }) => (typeof content === "string" ? [] : content));
    const prompt = textOf(messages.find(({ role }) => role === "user")?.content);
    return {
      model,
      prompt,
      schema: answerTool ? JSON.stringify(answerTool.input_schema) : schemaIn(prompt),
      turn: messages.filter(({ role }) => role === "assistant").length,
      tools: tools.map(({ name }) => name),
      toolResults: blocks.filter(({ type }) => type === "tool_result").map(({ content }) => textOf(content)),
      followUps: messages.slice(1).flatMap(({ role, content }) => (role === "assistant" ? [] : textOf(content))),
      streamed: stream,
    };
  },

  reply(response, step, question) {
    const headers = limitHeaders(step);
    if (step.limitedFor !== undefined) {
      return sendError(response, { status: 429, type: "rate_limit_error", message: "Usage limit reached" }, headers);
    }
    const { whole, events } = messageFor(step, question);
    if (question.streamed) sendEvents(response, events, step, headers);
    else if (!step.stall) sendJson(response, 200, whole, headers);
  },
};

/** A step as one message, and as the events of a stream. */
export function messageFor(step: Step, question: Question) {
  const { text, calls } = replyOf(step, question, "Bash");
  const content: Block[] = [
    ...(text === undefined ? [] : [{ type: "text", text } as const]),
    ...calls.map((call) => ({ type: "tool_use", ...call }) as const),
  ];
  const ending = { stop_reason: calls.length > 0 ? "tool_use" : "end_turn" };
  const usage = { input_tokens: step.usage.input, output_tokens: step.usage.output };
  const message = { id: newId("msg"), type: "message", role: "assistant", model: question.model, usage };
  const events = [
    { type: "message_start", message: { ...message, content: [], stop_reason: null } },
    ...content.flatMap(blockEvents),
    { type: "message_delta", delta: ending, usage },
    { type: "message_stop" },
  ];
  return { whole: { ...message, content, ...ending }, events };
}

function blockEvents(block: Block, index: number) {
  const [empty, delta] =
    block.type === "text"
      ? [{ text: "" }, { type: "text_delta", text: block.text }]
      : [{ input: {} }, { type: "input_json_delta", partial_json: JSON.stringify(block.input) }];
  return [
    { type: "content_block_start", index, content_block: { ...block, ...empty } },
    { type: "content_block_delta", index, delta },
    { type: "content_block_stop", index },
  ];
}

function limitHeaders({ limitedFor, paidFor, window }: Step): Headers {
  const resetsIn = limitedFor ?? paidFor;
  const state = resetsIn === undefined ? window : { used: 1, resetsIn };
  if (!state) return {};
  const reset = inSeconds(state.resetsIn);
  return {
    [`${LIMIT}-status`]: resetsIn === undefined ? "allowed" : "rejected",
    [`${LIMIT}-overage-status`]: paidFor === undefined ? "rejected" : "allowed",
    [`${LIMIT}-representative-claim`]: "five_hour",
    [`${LIMIT}-reset`]: reset,
    [`${LIMIT}-5h-utilization`]: state.used,
    [`${LIMIT}-5h-reset`]: reset,
  };
}
