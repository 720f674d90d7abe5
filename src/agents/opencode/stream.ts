import * as z from "zod";
import { anthropic } from "../../providers/anthropic/provider.js";
import type { AgentEnd } from "../../wire/agent.js";
import type { AgentExit, AgentRequest, StreamReader, StreamStatus } from "../adapter.js";
import { addSpent, type Spent, spending } from "../cost.js";
import { endWithoutAnswer } from "../exit.js";
import { amount, count, lenient, text, toolInput } from "../fields.js";
import { answerIn, eventOn } from "../json.js";
import { refusalEnd } from "../refusal.js";
import { reason, toolCall } from "../summary.js";

const tokens = z
  .object({ input: count, output: count, reasoning: count, cache: lenient(z.object({ read: count, write: count })) })
  .transform(({ input, output, reasoning, cache }) => ({
    input: input + (cache?.read ?? 0) + (cache?.write ?? 0),
    output: output + reasoning,
  }));

const failure = z.object({
  name: z.string(),
  data: lenient(z.object({ message: text, statusCode: amount, isRetryable: lenient(z.boolean()), responseBody: text })),
});

/** The events of `opencode run --format json` that matter to us. A tool call is shown only once it has ended. */
const openCodeEvent = z.discriminatedUnion("type", [
  z.object({ type: z.literal("step_start") }),
  z.object({ type: z.literal("text"), part: z.object({ text: z.string(), synthetic: z.literal(false).optional() }) }),
  z.object({
    type: z.literal("tool_use"),
    part: z.object({ tool: z.string(), state: z.object({ input: toolInput }) }),
  }),
  z.object({ type: z.literal("step_finish"), part: z.object({ reason: text, cost: count, tokens: lenient(tokens) }) }),
  z.object({ type: z.literal("error"), error: failure }),
]);

const UNUSABLE = /^(Provider(ModelNotFound|Init|Auth)Error|Config\w*Error)$/;

export function readOpenCode(request: AgentRequest): StreamReader {
  const status: StreamStatus = {};
  let spent: Spent | undefined;
  let message = "";
  /** How the last step ended, or why none could begin. */
  let outcome: string | z.infer<typeof failure> | undefined;

  function end(exit: AgentExit): AgentEnd {
    if (outcome === "stop" && exit.code !== null) return { how: "answered" };
    if (typeof outcome !== "object") return endWithoutAnswer("opencode", exit);
    const { name, data = {} } = outcome;
    const said = data.message ?? name;
    if (UNUSABLE.test(name) || said.startsWith("Model not found")) return { how: "misconfigured", why: reason(said) };
    if (name === "ContextOverflowError") return { how: "crashed", why: reason(said) };
    if (data.isRetryable && !data.statusCode) return { how: "unavailable", why: reason(said) };
    const refusal = { status: data.statusCode, text: data.responseBody || said };
    return refusalEnd(refusal, request, anthropic, status.answering !== undefined);
  }

  return {
    status,
    line(text) {
      const event = eventOn(text, openCodeEvent);
      switch (event?.type) {
        case "step_start":
          [outcome, message] = [undefined, ""];
          return [];
        case "error":
          // A later error only repeats the first in general words.
          if (typeof outcome !== "object") outcome = event.error;
          return [];
        case "step_finish": {
          const { reason, cost, tokens = { input: 0, output: 0 } } = event.part;
          outcome = reason;
          spent = addSpent(spent, { cost, tokens });
          status.spent = spending(spent);
          return [];
        }
        case "text":
        case "tool_use":
          // OpenCode does not say which model it has asked.
          status.answering = { model: request.agent.model };
          if (event.type === "tool_use") return [toolCall(event.part.tool, event.part.state.input)];
          if (!event.part.text.trim()) return [];
          message = event.part.text;
          return [{ type: "agent.text", text: message }];
        default:
          return [];
      }
    },
    // A summary of a long conversation ends like an answer, and the work goes on after it. Only the exit is final.
    finished: () => false,
    result(exit) {
      const ended = end(exit);
      const structured = request.schema && ended.how === "answered" ? answerIn(message) : undefined;
      return { end: ended, message, structured, ...spending(spent) };
    },
  };
}
