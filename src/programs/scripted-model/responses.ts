import * as z from "zod";
import { type Api, inSeconds, sendEvents, sendJson } from "./api.js";
import { newId, type Reply, replyOf, schemaIn, textOf, textual } from "./reply.js";

const tool = z.object({ type: z.string(), name: z.string().optional() });
/** A namespace holds further tools. */
const toolList = z.array(tool.extend({ tools: z.array(tool).optional() })).default([]);
const item = z.object({
  /** For some models, the tools are an item of the input. */
  tools: toolList,
  type: z.string().optional(),
  role: z.string().optional(),
  content: textual.nullish(),
  output: textual.optional(),
});
const requestSchema = z.object({
  model: z.string(),
  stream: z.boolean().default(false),
  tools: toolList,
  input: z.union([z.string().transform((content) => [item.parse({ role: "user", content })]), z.array(item)]),
  text: z.object({ format: z.object({ schema: z.unknown().optional() }).optional() }).optional(),
});

/** OpenAI's Responses API. */
export const responses: Api = {
  question(body) {
    const { model, stream, tools, input, text } = requestSchema.parse(body);
    const offered = [...tools, ...input.flatMap((one) => one.tools)];
    const results = input.filter(({ type }) => type === "function_call_output");
    // A resumed conversation has a later message of the user's, but is still known by its prompt.
    const firstCall = input.findIndex(({ type }) => type === "function_call");
    const opening = firstCall < 0 ? input : input.slice(0, firstCall);
    const prompt = textOf(opening.findLast(({ role }) => role === "user")?.content);
    return {
      model,
      prompt,
      schema: text?.format?.schema === undefined ? schemaIn(prompt) : JSON.stringify(text.format.schema),
      turn: results.length,
      tools: offered.flatMap((one) => one.tools ?? one).map(({ name, type }) => name ?? type),
      toolResults: results.map(({ output }) => textOf(output)),
      streamed: stream,
    };
  },

  reply(response, step, question) {
    if (step.limitedFor !== undefined) {
      return sendJson(response, 429, { error: { type: "usage_limit_reached", resets_at: inSeconds(step.limitedFor) } });
    }
    const { input, output } = step.usage;
    const usage = { input_tokens: input, output_tokens: output, total_tokens: input + output };
    const head = { id: newId("resp"), object: "response", created_at: inSeconds(0), model: question.model };
    const items = itemsOf(replyOf(step, question, "exec_command"));
    const whole = { ...head, status: "completed", output: items.map(({ item }) => item), usage };
    if (!question.streamed) return sendJson(response, 200, whole);
    const events = [
      { type: "response.created", response: { ...head, status: "in_progress", output: [] } },
      ...items.flatMap(({ item, empty, delta }, output_index) => [
        { type: "response.output_item.added", output_index, item: { ...item, ...empty, status: "in_progress" } },
        { ...delta, output_index, item_id: item.id },
        { type: "response.output_item.done", output_index, item },
      ]),
      { type: "response.completed", response: whole },
    ];
    sendEvents(response, events, step);
  },
};

/** Each item of a reply, what it lacks when it begins, and the event that fills it. */
function itemsOf({ text, calls }: Reply) {
  const status = "completed";
  const said = (text === undefined ? [] : [text]).map((text) => ({
    item: {
      type: "message",
      id: newId("msg"),
      status,
      role: "assistant",
      content: [{ type: "output_text", text, annotations: [] }],
    },
    empty: { content: [] },
    delta: { type: "response.output_text.delta", content_index: 0, delta: text },
  }));
  const called = calls.map(({ id, name, input }) => ({
    item: { type: "function_call", id: newId("fc"), status, call_id: id, name, arguments: JSON.stringify(input) },
    empty: { arguments: "" },
    delta: { type: "response.function_call_arguments.delta", delta: JSON.stringify(input) },
  }));
  return [...said, ...called];
}
