import { anthropic, CLAUDE_MODELS } from "../../providers/anthropic/provider.js";
import { declarationIn } from "../../run/completion-line.js";
import type { AgentActivity, AgentOptions, AgentResult, UsageWindow } from "../../wire/agent.js";
import type { AgentExit, AgentRequest, StreamReader, StreamStatus } from "../adapter.js";
import { isPriced } from "../cost.js";
import { endWithoutAnswer } from "../exit.js";
import { eventOn } from "../json.js";
import { providerIn } from "../refusal.js";
import { summarise, toolCall } from "../summary.js";
import { claudeEnd, type StreamContext } from "./end.js";
import { type AssistantEvent, claudeEvent, type RateLimit, type ResultEvent, type RetryEvent } from "./events.js";

const MAX_WINDOWS = 16;
const MAX_HOOKED_MESSAGES = 16;

export function readClaude({ agent, isFirst }: AgentRequest): StreamReader {
  const context: StreamContext = { isFirst, provider: providerIn({ agent }, anthropic) };
  const status: StreamStatus = {};
  const windows = new Map<string, UsageWindow>();
  let words = "";
  /** The messages with which the agent meant to end, before a Stop hook made it go on. */
  const hooked: string[] = [];
  let endsWithWords = false;
  // One process can print several results. Cost and tokens add up from one to the next, so the last has it all.
  let last: ResultEvent | undefined;
  let finished = false;

  function onAssistant({ message, parent_tool_use_id: parent, error }: AssistantEvent): AgentActivity[] {
    if (!parent) context.error = error;
    if (error || message.model === "<synthetic>") return [];
    if (!parent) {
      finished = context.isFirst = false;
      status.answering = { model: message.model && summarise(message.model) };
      const ending = message.content.at(-1);
      endsWithWords = ending?.type === "text" && (ending.text.trim() !== "" || endsWithWords);
    }
    return message.content.flatMap((block): AgentActivity[] => {
      if (block?.type === "tool_use")
        return block.name === "StructuredOutput" ? [] : [toolCall(block.name, block.input)];
      if (parent || !block?.text.trim()) return [];
      words = block.text;
      return [{ type: "agent.text", text: block.text }];
    });
  }

  function onRateLimit(limit: RateLimit): void {
    context.resetsAt = limit.status === "rejected" && limit.resetsAt ? limit.resetsAt * 1000 : undefined;
    // `overageStatus` says only whether the account could pay, also while the limit is far away.
    if (limit.isUsingOverage) status.extraUsage = { resetsAt: context.resetsAt };
    for (const window of windowsOf(limit)) {
      if (windows.has(window.name) || windows.size < MAX_WINDOWS) windows.set(window.name, window);
    }
  }

  function result(exit: AgentExit): AgentResult {
    const spent = {
      ...spending(last, agent),
      windows: windows.size > 0 ? [...windows.values()] : undefined,
    };
    if (!last || !finished) return { end: endWithoutAnswer("claude", exit), message: words, ...spent };
    const end = claudeEnd(last, context);
    if (end.how !== "answered") return { end, message: words, ...spent };
    return {
      end,
      message: lastMessage([...hooked, last.result ?? words]),
      structured: last.structured_output,
      ...spent,
    };
  }

  function line(text: string): AgentActivity[] {
    const event = eventOn(text, claudeEvent);
    if (event?.type === "assistant") return onAssistant(event);
    if (event?.type === "system" && event.subtype === "api_retry") return [retry(event)];
    if (event?.type === "system" && event.subtype === "init") {
      status.session ??= event.session_id;
      // A note has started another turn, and may have asked for more than the agent had declared done.
      finished = false;
      hooked.length = 0;
    }
    if (event?.type === "user" && endsWithWords && hooked.push(words) > MAX_HOOKED_MESSAGES) hooked.shift();
    if (event?.type === "rate_limit_event") onRateLimit(event.rate_limit_info);
    if (event?.type === "result") [last, finished] = [event, true];
    return [];
  }

  return { status, line, finished: () => finished, result };
}

/** Of the messages that ended a turn, the last that has a `<promise>` line counts. Without one, all of them do. */
function lastMessage(messages: string[]): string {
  return messages.findLast((message) => declarationIn(message).is !== "none") ?? messages.join("\n\n");
}

function retry({ attempt, max_retries: retries, error_status: status, error }: RetryEvent): AgentActivity {
  const cause = status ? `${status} ${error ?? ""}`.trim() : "no connection";
  return { type: "agent.retry", why: summarise(attempt && retries ? `${cause} (${attempt} of ${retries})` : cause) };
}

function windowsOf(limit: RateLimit): UsageWindow[] {
  const named = limit.rateLimitType ? { [limit.rateLimitType]: limit } : {};
  return Object.entries({ ...named, ...limit.unifiedWindows }).flatMap(([name, window]) => {
    if (window?.utilization === undefined || !window.resetsAt) return [];
    return [{ name, used: Math.min(window.utilization, 1), resetsAt: window.resetsAt * 1000 }];
  });
}

function spending(
  result: ResultEvent | undefined,
  agent: AgentOptions,
): Pick<AgentResult, "cost" | "tokens" | "unpriced"> {
  if (!result) return {};
  const tokens = { input: 0, output: 0 };
  for (const used of Object.values(result.modelUsage ?? {})) {
    tokens.input += (used.inputTokens ?? 0) + (used.cacheReadInputTokens ?? 0) + (used.cacheCreationInputTokens ?? 0);
    tokens.output += used.outputTokens ?? 0;
  }
  if (!isPriced(agent, CLAUDE_MODELS)) return { tokens };
  // At Anthropic, an unknown model is a newer Claude. The guess is near enough there to keep the run bounded.
  const isInvented =
    agent.endpoint && Object.values(result.modelUsage ?? {}).some(({ costBasis }) => costBasis === "unknown");
  return isInvented ? { tokens, unpriced: true } : { cost: result.total_cost_usd, tokens };
}
