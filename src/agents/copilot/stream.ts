import * as z from "zod";
import { anthropic } from "../../providers/anthropic/provider.js";
import type { AgentEnd, AgentResult } from "../../wire/agent.js";
import type { AgentExit, AgentRequest, StreamReader, StreamStatus } from "../adapter.js";
import { endWithoutAnswer } from "../exit.js";
import { amount, count, text, toolInput } from "../fields.js";
import { answerIn, eventOn } from "../json.js";
import { refusalEnd } from "../refusal.js";
import { reason, summarise, toolCall } from "../summary.js";

/** A subagent's events have an id, and so do not pass for the agent's own. */
const own = z.object({ agentId: z.never().optional() });
const failure = z.object({ message: z.string(), errorType: text, errorCode: text, statusCode: amount });
const modelMetrics = z.record(z.string(), z.object({ usage: z.object({ inputTokens: count, outputTokens: count }) }));

/** The events of `copilot --output-format json` that matter to us, and the launcher's. */
const copilotEvent = z.discriminatedUnion("type", [
  own.extend({
    type: z.literal("assistant.message"),
    data: z.object({ content: z.string(), model: text, parentToolCallId: z.never().optional() }),
  }),
  z.object({ type: z.literal("tool.execution_start"), data: z.object({ toolName: z.string(), arguments: toolInput }) }),
  z.object({ type: z.literal("assistant.turn_retry"), data: z.object({ reason: text }) }),
  own.extend({ type: z.literal("session.error"), data: failure }),
  z.object({ type: z.literal("result"), exitCode: z.number() }),
  z.object({ type: z.literal("sandbox.usage"), data: z.object({ modelMetrics }) }),
]);

export function readCopilot(request: AgentRequest): StreamReader {
  const status: StreamStatus = {};
  let message = "";
  let failed: z.infer<typeof failure> | undefined;
  let exitCode: number | undefined;
  let tokens: AgentResult["tokens"];

  function end(exit: AgentExit): AgentEnd {
    if (!failed) return exitCode === 0 && status.answering ? { how: "answered" } : endWithoutAnswer("copilot", exit);
    if (failed.errorType === "context_limit") return { how: "crashed", why: reason(failed.message) };
    const refusal = { status: failed.statusCode, text: [failed.message, failed.errorCode].join(" ") };
    return refusalEnd(refusal, request, anthropic, status.answering !== undefined);
  }

  return {
    status,
    line(text) {
      const event = eventOn(text, copilotEvent);
      switch (event?.type) {
        case "assistant.message":
          status.answering = { model: event.data.model && summarise(event.data.model) };
          [message, failed] = [event.data.content, undefined];
          return message.trim() ? [{ type: "agent.text", text: message }] : [];
        case "tool.execution_start":
          return [toolCall(event.data.toolName, event.data.arguments)];
        case "assistant.turn_retry":
          return [{ type: "agent.retry", why: summarise(event.data.reason ?? "the request failed") }];
        case "session.error":
          failed = event.data;
          return [];
        case "result":
          exitCode = event.exitCode;
          return [];
        case "sandbox.usage":
          tokens = { input: 0, output: 0 };
          for (const { usage } of Object.values(event.data.modelMetrics)) {
            tokens.input += usage.inputTokens;
            tokens.output += usage.outputTokens;
          }
          return [];
        default:
          return [];
      }
    },
    finished: () => exitCode !== undefined,
    result(exit) {
      const ended = end(exit);
      const structured = request.schema && ended.how === "answered" ? answerIn(message) : undefined;
      return { end: ended, message, structured, tokens };
    },
  };
}
