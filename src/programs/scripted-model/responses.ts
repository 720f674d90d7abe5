import { randomUUID } from "node:crypto";
import * as z from "zod";
import type { Step } from "../../wire/scripted-model.js";
import { type Api, inSeconds, sendEvents, sendJson } from "./api.js";

const textual = z.union([z.string(), z.array(z.object({ text: z.string().optional() }))]);
const item = z.object({
  type: z.string().optional(),
  role: z.string().optional(),
  content: textual.nullish(),
  output: textual.optional(),
});
const requestSchema = z.object({
  model: z.string(),
  stream: z.boolean().default(false),
  tools: z.array(z.object({ type: z.string(), name: z.string().optional() })).default([]),
  input: z.union([z.string().transform((content) => [item.parse({ role: "user", content })]), z.array(item)]),
  text: z.object({ format: z.object({ schema: z.unknown().optional() }).optional() }).optional(),
});

/** OpenAI's Responses API. */
export const responses: Api = {
  question(body) {
    const { model, stream, tools, input, text } = requestSchema.parse(body);
    const results = input.filter(({ type }) => type === "function_call_output");
    // A resumed conversation has a later message of the user's, but is still known by its prompt.
    const firstCall = input.findIndex(({ type }) => type === "function_call");
    const opening = firstCall < 0 ? input : input.slice(0, firstCall);
    return {
      model,
      prompt: textOf(opening.findLast(({ role }) => role === "user")?.content ?? ""),
      schema: text?.format?.schema === undefined ? undefined : JSON.stringify(text.format.schema),
      turn: results.length,
      tools: tools.map(({ name, type }) => name ?? type),
      toolResults: results.map(({ output }) => textOf(output ?? "")),
      streamed: stream,
    };
  },

  reply(response, step, { model, streamed }) {
    if (step.limitedFor !== undefined) {
      return sendJson(response, 429, { error: { type: "usage_limit_reached", resets_at: inSeconds(step.limitedFor) } });
    }
    const { input, output } = step.usage;
    const usage = { input_tokens: input, output_tokens: output, total_tokens: input + output };
    const whole = { id: `resp_${randomUUID()}`, model, status: "completed", output: itemsOf(step), usage };
    if (!streamed) return sendJson(response, 200, whole);
    const events = [
      { type: "response.created", response: { id: whole.id } },
      ...whole.output.map((item) => ({ type: "response.output_item.done", item })),
      { type: "response.completed", response: whole },
    ];
    sendEvents(response, events, step);
  },
};

function textOf(content: z.infer<typeof textual>): string {
  return typeof content === "string" ? content : content.map(({ text }) => text ?? "").join("\n");
}

function itemsOf({ text, bash, tool, answer }: Step): object[] {
  const items: object[] = [];
  const say = (text: string) =>
    items.push({ type: "message", role: "assistant", content: [{ type: "output_text", text }] });
  const call = (name: string, input: unknown) =>
    items.push({ type: "function_call", call_id: `call_${randomUUID()}`, name, arguments: JSON.stringify(input) });
  if (text !== undefined) say(text);
  if (answer !== undefined) say(JSON.stringify(answer));
  if (tool) call(tool.name, tool.input);
  if (bash !== undefined) call("exec_command", { cmd: bash });
  return items;
}
