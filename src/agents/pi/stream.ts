import { anthropic } from "../../providers/anthropic/provider.js";
import type { AgentActivity, AgentEnd } from "../../wire/agent.js";
import type { AgentExit, AgentRequest, StreamReader, StreamStatus } from "../adapter.js";
import { addSpent, type Spent, spending } from "../cost.js";
import { endWithoutAnswer } from "../exit.js";
import { answerIn, eventOn } from "../json.js";
import { refusalEnd } from "../refusal.js";
import { reason, summarise, toolCall } from "../summary.js";
import { piEvent, type Reply } from "./events.js";

/** Where each of Pi's clients puts the status. All are tied to the start, since the rest may quote the request. */
const STATUS = /^(?:[\w -]+ API error \(|\{.{0,2000}?"code\\*": ?)?([45]\d\d)\b/s;
/** Pi then charges for the model at the price of the provider's default one. */
const INVENTED_PRICE = /not found for provider .* Using custom model id/;
const UNUSABLE = /^Error: (Model .* not found|Unknown provider|No API key|Failed to load extension)/m;

export function readPi(request: AgentRequest): StreamReader {
  const status: StreamStatus = {};
  let spent: Spent | undefined;
  let last: Reply | undefined;
  let message = "";
  let isSettled = false;

  function spend(more: Spent | undefined): void {
    if (more) spent = addSpent(spent, more);
    status.spent = spending(spent);
  }

  function onReply(reply: Reply): AgentActivity[] {
    last = reply;
    spend(reply.usage);
    if (reply.stopReason === "error" || reply.stopReason === "aborted") return [];
    status.answering = { model: reply.model && summarise(reply.model) };
    message = reply.content.flatMap((block) => block?.text ?? []).join("\n");
    return message.trim() ? [{ type: "agent.text", text: message }] : [];
  }

  /** Pi exits with 0 after an API error, so only its last reply says how it ended. */
  function end(exit: AgentExit): AgentEnd {
    if (!last && UNUSABLE.test(exit.stderr)) return { how: "misconfigured", why: reason(exit.stderr) };
    if (!last || !isSettled) return endWithoutAnswer("pi", exit);
    const { stopReason, errorMessage: text = "", diagnostics } = last;
    if (stopReason === "stop") return { how: "answered" };
    if (stopReason !== "error") return { how: "crashed", why: reason(`pi's last reply ended with: ${stopReason}`) };
    const code = diagnostics?.findLast(Boolean)?.details.status ?? (Number(STATUS.exec(text)?.[1]) || undefined);
    return refusalEnd({ status: code, text }, request, anthropic, status.answering !== undefined);
  }

  return {
    status,
    line(text) {
      const event = eventOn(text, piEvent);
      if (event?.type === "message_end") return onReply(event.message);
      if (event?.type === "tool_execution_start") return [toolCall(event.toolName, event.args)];
      if (event?.type === "auto_retry_start") {
        return [
          { type: "agent.retry", why: summarise(`(${event.attempt} of ${event.maxAttempts}) ${event.errorMessage}`) },
        ];
      }
      if (event?.type === "compaction_end") spend(event.result.usage);
      else if (event) isSettled = event.type === "agent_settled";
      return [];
    },
    finished: () => isSettled,
    result(exit) {
      const ended = end(exit);
      const structured = request.schema && ended.how === "answered" ? answerIn(message) : undefined;
      return { end: ended, message, structured, ...spending(spent, INVENTED_PRICE.test(exit.stderr)) };
    },
  };
}
