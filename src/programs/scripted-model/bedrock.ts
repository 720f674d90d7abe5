import type { ServerResponse } from "node:http";
import { crc32 } from "node:zlib";
import * as z from "zod";
import type { Step } from "../../wire/scripted-model.js";
import { type Api, sendJson, sendStream } from "./api.js";
import { messageFor, messages } from "./messages.js";
import { conversationOf, replyOf, textOf, textual } from "./reply.js";

const REFUSALS: Pick<Api, "errorBody" | "wrongKey"> = {
  errorBody: ({ message }) => ({ message }),
  wrongKey: { status: 403, type: "AccessDeniedException", message: "Authentication failed: the API key is not valid." },
};

const modelIn = (path: string) => decodeURIComponent(path.split("/").at(-2) ?? "");

/** Bedrock's InvokeModel, which wraps the Messages API. */
export const invokeModel: Api = {
  ...REFUSALS,
  question: (body, path) =>
    messages.question(
      { ...z.looseObject({}).parse(body), model: modelIn(path), stream: path.endsWith("-stream") },
      path,
    ),
  reply(response, step, question) {
    const { whole, events } = messageFor(step, question);
    if (!question.streamed) return sendJson(response, 200, whole);
    const chunks = events.map(
      (event): Event => ["chunk", { bytes: Buffer.from(JSON.stringify(event)).toString("base64") }],
    );
    sendFrames(response, chunks, step);
  },
};

const block = z.object({ text: z.string().optional(), toolResult: z.object({ content: textual }).optional() });
const converseSchema = z.object({
  toolConfig: z
    .object({ tools: z.array(z.object({ toolSpec: z.object({ name: z.string() }).optional() })) })
    .optional(),
  messages: z.array(z.object({ role: z.string(), content: z.array(block) })),
});

/** Bedrock's ConverseStream. */
export const converse: Api = {
  ...REFUSALS,
  question(body, path) {
    const { toolConfig, messages } = converseSchema.parse(body);
    const results = messages.flatMap(({ content }) => content.flatMap(({ toolResult }) => toolResult ?? []));
    return {
      model: modelIn(path),
      ...conversationOf(
        messages.map(({ role, content }) => ({ role, text: textOf(content) })),
        "assistant",
      ),
      tools: toolConfig?.tools.flatMap(({ toolSpec }) => toolSpec?.name ?? []) ?? [],
      toolResults: results.map(({ content }) => textOf(content)),
      streamed: true,
    };
  },
  reply(response, step, question) {
    const { text, calls } = replyOf(step, question, "bash");
    const blocks: { start?: object; delta: object }[] = [
      ...(text ? [{ delta: { text } }] : []),
      ...calls.map(({ id, name, input }) => ({
        start: { toolUse: { toolUseId: id, name } },
        delta: { toolUse: { input: JSON.stringify(input) } },
      })),
    ];
    const { input, output } = step.usage;
    const events: Event[] = [["messageStart", { role: "assistant" }]];
    for (const [contentBlockIndex, { start, delta }] of blocks.entries()) {
      if (start) events.push(["contentBlockStart", { contentBlockIndex, start }]);
      events.push(["contentBlockDelta", { contentBlockIndex, delta }], ["contentBlockStop", { contentBlockIndex }]);
    }
    events.push(["messageStop", { stopReason: calls.length > 0 ? "tool_use" : "end_turn" }]);
    events.push(["metadata", { usage: { inputTokens: input, outputTokens: output, totalTokens: input + output } }]);
    sendFrames(response, events, step);
  },
};

type Event = [type: string, payload: object];

function sendFrames(response: ServerResponse, events: Event[], step: Step): void {
  sendStream(response, events.map(frame), step, { "content-type": "application/vnd.amazon.eventstream" });
}

/** One message of AWS's binary event stream: two lengths, headers and a payload, with two checksums. */
function frame([type, payload]: Event): Buffer {
  const STRING = 7;
  const fields = { ":event-type": type, ":content-type": "application/json", ":message-type": "event" };
  const headers = Buffer.concat(
    Object.entries(fields).flatMap(([name, value]) => [
      ...[Buffer.of(name.length), Buffer.from(name)],
      ...[Buffer.of(STRING, 0, value.length), Buffer.from(value)],
    ]),
  );
  const body = Buffer.from(JSON.stringify(payload));
  const checked = (...parts: Buffer[]) => Buffer.concat([...parts, uint32(crc32(Buffer.concat(parts)))]);
  return checked(checked(uint32(16 + headers.length + body.length), uint32(headers.length)), headers, body);
}

function uint32(value: number): Buffer {
  const bytes = Buffer.alloc(4);
  bytes.writeUInt32BE(value);
  return bytes;
}
