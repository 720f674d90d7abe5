import * as z from "zod";
import { type Api, sendEvents, sendJson } from "./api.js";
import { conversationOf, newId, replyOf, textOf, textual } from "./reply.js";

const requestSchema = z.object({
  model: z.string(),
  stream: z.boolean().default(false),
  tools: z.array(z.object({ function: z.object({ name: z.string() }).optional() })).default([]),
  messages: z.array(z.object({ role: z.string(), content: textual.nullish() })),
});

/** OpenAI's Chat Completions API, which OpenRouter, Ollama and llama.cpp speak too. */
export const chat: Api = {
  question(body) {
    const { model, stream, tools, messages } = requestSchema.parse(body);
    const said = messages.map(({ role, content }) => ({ role, text: textOf(content) }));
    return {
      model,
      ...conversationOf(said, "assistant"),
      tools: tools.flatMap((tool) => tool.function?.name ?? []),
      toolResults: said.filter(({ role }) => role === "tool").map(({ text }) => text),
      streamed: stream,
    };
  },

  reply(response, step, question) {
    const { text, calls } = replyOf(step, question, "bash");
    const toolCalls = calls.map(({ id, name, input }, index) => {
      return { index, id, type: "function", function: { name, arguments: JSON.stringify(input) } };
    });
    const message = { role: "assistant", content: text ?? null, ...(calls.length > 0 && { tool_calls: toolCalls }) };
    const { input, output } = step.usage;
    const usage = { prompt_tokens: input, completion_tokens: output, total_tokens: input + output };
    const ending = { finish_reason: calls.length > 0 ? "tool_calls" : "stop" };
    const head = { id: newId("chatcmpl"), created: Math.floor(Date.now() / 1000), model: question.model };
    if (!question.streamed) {
      return sendJson(response, 200, {
        ...head,
        object: "chat.completion",
        choices: [{ index: 0, message, ...ending }],
        usage,
      });
    }
    const chunk = (choice: object) => ({
      ...head,
      object: "chat.completion.chunk",
      choices: [{ index: 0, ...choice }],
    });
    const chunks = [
      chunk({ delta: { role: "assistant" } }),
      chunk({ delta: message }),
      { ...chunk({ delta: {}, ...ending }), usage },
    ];
    sendEvents(response, [...chunks, "[DONE]"], step);
  },
};
