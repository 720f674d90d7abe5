import { randomUUID } from "node:crypto";
import * as z from "zod";
import type { Step } from "../../wire/scripted-model.js";
import { type Api, type Headers, inSeconds, sendError, sendEvents, sendJson } from "./api.js";

const ANSWER_TOOL = "StructuredOutput";
const LIMIT = "anthropic-ratelimit-unified";

const textual = z.union([z.string(), z.array(z.object({ text: z.string().optional() }))]);
const block = z.object({ type: z.string(), text: z.string().optional(), content: textual.optional() });
const requestSchema = z.object({
  model: z.string(),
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
    return {
      model,
      prompt: textOf(messages.find(({ role }) => role === "user")?.content),
      schema: answerTool && JSON.stringify(answerTool.input_schema),
      turn: messages.filter(({ role }) => role === "assistant").length,
      tools: tools.map(({ name }) => name),
      toolResults: blocks.filter(({ type }) => type === "tool_result").map(({ content }) => textOf(content)),
      streamed: stream,
    };
  },

  reply(response, step, { model, streamed }) {
    const headers = limitHeaders(step);
    if (step.limitedFor !== undefined) {
      return sendError(response, { status: 429, type: "rate_limit_error", message: "Usage limit reached" }, headers);
    }
    const content = blocksOf(step);
    const ending = { stop_reason: content.some(({ type }) => type === "tool_use") ? "tool_use" : "end_turn" };
    const usage = { input_tokens: step.usage.input, output_tokens: step.usage.output };
    const message = { id: newId("msg"), type: "message", role: "assistant", model, usage };
    if (!streamed) return step.stall ? undefined : sendJson(response, 200, { ...message, content, ...ending }, headers);
    const events = [
      { type: "message_start", message: { ...message, content: [], stop_reason: null } },
      ...content.flatMap(blockEvents),
      { type: "message_delta", delta: ending, usage },
      { type: "message_stop" },
    ];
    sendEvents(response, events, step, headers);
  },
};

function textOf(content: z.infer<typeof textual> = ""): string {
  return typeof content === "string" ? content : content.map(({ text }) => text ?? "").join("\n");
}

function newId(prefix: string): string {
  return `${prefix}_${randomUUID().replaceAll("-", "")}`;
}

function blocksOf({ text, bash, tool, answer }: Step): Block[] {
  const blocks: Block[] = text === undefined ? [] : [{ type: "text", text }];
  const call = (name: string, input: unknown) => blocks.push({ type: "tool_use", id: newId("toolu"), name, input });
  if (tool) call(tool.name, tool.input);
  if (bash !== undefined) call("Bash", { command: bash });
  if (answer !== undefined) call(ANSWER_TOOL, answer);
  return blocks;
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
