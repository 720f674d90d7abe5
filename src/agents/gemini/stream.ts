import * as z from "zod";
import { google } from "../../providers/google/provider.js";
import type { AgentActivity, AgentEnd } from "../../wire/agent.js";
import type { AgentExit, AgentRequest, StreamReader, StreamStatus } from "../adapter.js";
import { endWithoutAnswer } from "../exit.js";
import { count, lenient, text, toolInput } from "../fields.js";
import { answerIn, eventOn } from "../json.js";
import { refusalEnd } from "../refusal.js";
import { reason, summarise, toolCall } from "../summary.js";

const result = z.object({
  type: z.literal("result"),
  status: z.string(),
  error: lenient(z.object({ type: text, message: text })),
  stats: lenient(z.object({ input_tokens: count, output_tokens: count, total_tokens: count })),
});

/** The events of `gemini --output-format stream-json` that matter to us. */
const geminiEvent = z.discriminatedUnion("type", [
  z.object({ type: z.literal("init"), model: text }),
  z.object({ type: z.literal("message"), role: z.literal("assistant"), content: z.string() }),
  z.object({ type: z.literal("tool_use"), tool_name: z.string(), parameters: toolInput }),
  z.object({ type: z.literal("error"), severity: z.literal("error"), message: z.string() }),
  result,
]);

const MAX_MESSAGE = 2 ** 20;
/** The stream has no status. The program exits with it, so only its last eight bits are left. */
const STATUSES = [400, 401, 402, 403, 404, 408, 429, 500, 502, 503, 504, 529];
const DAILY_QUOTA = /daily quota|per.?day/i;
/** Its exit statuses for a login, an argument, a setting and a folder that it cannot use. */
const UNUSABLE = [41, 42, 52, 55];

export function readGemini(request: AgentRequest): StreamReader {
  const status: StreamStatus = {};
  let model: string | undefined;
  let message = "";
  let warning: string | undefined;
  let last: z.infer<typeof result> | undefined;

  /** Words come in pieces, and are shown when they are whole. */
  const words = (): AgentActivity[] => (message.trim() ? [{ type: "agent.text", text: message }] : []);

  function end(exit: AgentExit): AgentEnd {
    if (last?.status === "success") return { how: "answered" };
    const text = last?.error?.message ?? warning;
    if (UNUSABLE.includes(exit.code ?? 0)) return { how: "misconfigured", why: reason(text ?? exit.stderr) };
    if (!last || !text) return endWithoutAnswer("gemini", exit);
    if (last.error?.type === "FatalTurnLimitedError") return { how: "capped", why: reason(text) };
    const code = STATUSES.find((one) => one % 256 === exit.code);
    if (code === 429 && DAILY_QUOTA.test(text)) return { how: "limited", why: reason(text) };
    return refusalEnd({ status: code, text }, request, google, status.answering !== undefined);
  }

  return {
    status,
    line(text) {
      const event = eventOn(text, geminiEvent);
      if (event?.type === "init") model = event.model && summarise(event.model);
      if (event?.type === "error") warning = event.message;
      if (event?.type === "message" || event?.type === "tool_use") status.answering = { model };
      if (event?.type === "message" && message.length < MAX_MESSAGE) message += event.content;
      if (event?.type === "tool_use") {
        const said = words();
        message = "";
        return [...said, toolCall(event.tool_name, event.parameters)];
      }
      if (event?.type !== "result") return [];
      last = event;
      return words();
    },
    // After a failure, the exit status is still needed.
    finished: () => last?.status === "success",
    result(exit) {
      const ended = end(exit);
      const structured = request.schema && ended.how === "answered" ? answerIn(message) : undefined;
      const { input_tokens: input = 0, output_tokens: output = 0, total_tokens: total = 0 } = last?.stats ?? {};
      // Only the total includes the model's thinking.
      const tokens = last?.stats && { input, output: Math.max(output, total - input) };
      return { end: ended, message, structured, tokens };
    },
  };
}
