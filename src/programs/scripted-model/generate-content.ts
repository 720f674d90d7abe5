import * as z from "zod";
import { type Api, sendEvents, sendJson } from "./api.js";
import { conversationOf, replyOf, textOf } from "./reply.js";

const part = z.object({
  text: z.string().optional(),
  functionResponse: z.object({ response: z.unknown() }).optional(),
});
const requestSchema = z.object({
  tools: z.array(z.object({ functionDeclarations: z.array(z.object({ name: z.string() })).default([]) })).default([]),
  contents: z.array(z.object({ role: z.string().optional(), parts: z.array(part) })),
});

/** Google's Gemini API, which has the model and the choice of a stream in the path. */
export const generateContent: Api = {
  question(body, path) {
    const { tools, contents } = requestSchema.parse(body);
    const [, model = "", operation] = /([^/]+):(\w+)$/.exec(path) ?? [];
    const results = contents.flatMap(({ parts }) => parts.flatMap((one) => one.functionResponse ?? []));
    return {
      model,
      ...conversationOf(
        contents.map(({ role, parts }) => ({ role, text: textOf(parts) })),
        "model",
      ),
      tools: tools.flatMap(({ functionDeclarations }) => functionDeclarations.map(({ name }) => name)),
      toolResults: results.map(({ response }) => JSON.stringify(response)),
      streamed: operation === "streamGenerateContent",
    };
  },

  reply(response, step, question) {
    const { text, calls } = replyOf(step, question, "run_shell_command");
    const parts = [
      ...(text ? [{ text }] : []),
      ...calls.map(({ name, input }) => ({ functionCall: { name, args: input } })),
    ];
    const { input, output } = step.usage;
    const whole = {
      candidates: [{ index: 0, content: { role: "model", parts }, finishReason: "STOP" }],
      usageMetadata: { promptTokenCount: input, candidatesTokenCount: output, totalTokenCount: input + output },
      modelVersion: question.model,
    };
    if (!question.streamed) return sendJson(response, 200, whole);
    sendEvents(
      response,
      [{ candidates: [{ index: 0, content: { role: "model", parts: [{ text: "" }] } }] }, whole],
      step,
    );
  },

  errorBody: ({ status, type, message }) => ({ error: { code: status, status: type.toUpperCase(), message } }),
  wrongKey: { status: 400, type: "invalid_argument", message: "API key not valid. Please pass a valid API key." },
};
