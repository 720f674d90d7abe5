import * as z from "zod";
import { openai } from "../../providers/openai/provider.js";
import type { AgentActivity, AgentEnd, AgentResult } from "../../wire/agent.js";
import type { AgentRequest, StreamReader, StreamStatus } from "../adapter.js";
import { endWithoutAnswer } from "../exit.js";
import { answerIn, eventOn } from "../json.js";
import { providerIn } from "../refusal.js";
import { inWorkspace, summarise } from "../summary.js";
import { codexEnd } from "./end.js";

const startedItem = z.discriminatedUnion("type", [
  z.object({ type: z.literal("command_execution"), command: z.string() }),
  z.object({ type: z.literal("mcp_tool_call"), server: z.string(), tool: z.string() }),
]);

const completedItem = z.discriminatedUnion("type", [
  z.object({ type: z.literal("agent_message"), text: z.string() }),
  z.object({ type: z.literal("file_change"), changes: z.array(z.object({ path: z.string() })) }),
  z.object({ type: z.literal("web_search"), query: z.string() }),
]);

const usage = z.object({ input_tokens: z.number().nonnegative(), output_tokens: z.number().nonnegative() });

/** The events of `codex exec --json` that matter to us. */
const codexEvent = z.discriminatedUnion("type", [
  z.object({ type: z.literal("thread.started"), thread_id: z.uuid() }),
  z.object({ type: z.literal("item.started"), item: startedItem }),
  z.object({ type: z.literal("item.completed"), item: completedItem }),
  z.object({ type: z.literal("error"), message: z.string() }),
  z.object({ type: z.literal("turn.completed"), usage: usage.optional().catch(undefined) }),
  z.object({ type: z.literal("turn.failed"), error: z.object({ message: z.string() }) }),
]);

export function readCodex({ agent, schema }: AgentRequest): StreamReader {
  const status: StreamStatus = {};
  let message = "";
  let end: AgentEnd | undefined;
  let tokens: AgentResult["tokens"];

  return {
    status,
    line(text) {
      const event = eventOn(text, codexEvent);
      switch (event?.type) {
        case "thread.started":
          status.session ??= event.thread_id;
          return [];
        case "item.started":
        case "item.completed":
          // Codex does not say which model it has asked.
          status.answering = { model: agent.model };
          if (event.item.type === "agent_message") message = event.item.text;
          return [activityOf(event.item)];
        case "error":
          // Any other error is either harmless or repeated by `turn.failed`.
          return event.message.startsWith("Reconnecting")
            ? [{ type: "agent.retry", why: summarise(event.message) }]
            : [];
        case "turn.completed":
          end = { how: "answered" };
          tokens = event.usage && { input: event.usage.input_tokens, output: event.usage.output_tokens };
          return [];
        case "turn.failed":
          end = codexEnd(event.error.message, providerIn({ agent }, openai));
          return [];
        default:
          return [];
      }
    },
    finished: () => end !== undefined,
    result(exit) {
      const structured = schema && end?.how === "answered" ? answerIn(message) : undefined;
      return { end: end ?? endWithoutAnswer("codex", exit), message, structured, tokens };
    },
  };
}

function activityOf(item: z.infer<typeof startedItem | typeof completedItem>): AgentActivity {
  const call = (tool: string, input: string): AgentActivity => ({
    type: "agent.tool",
    tool,
    summary: summarise(input),
  });
  switch (item.type) {
    case "agent_message":
      return { type: "agent.text", text: item.text };
    case "command_execution":
      return call("Bash", withoutShell(item.command));
    case "file_change":
      return call("Edit", item.changes.map(({ path }) => inWorkspace(path)).join(", "));
    case "mcp_tool_call":
      return call("MCP", `${item.server} ${item.tool}`);
    case "web_search":
      return call("WebSearch", item.query);
  }
}

/** Codex shows a command as `/bin/bash -lc 'the command'`, quoted for a shell. */
function withoutShell(command: string): string {
  const shell = /^\S*sh -l?c /.exec(command);
  if (!shell) return command;
  const quoted = /'([^']*)'|"((?:[^"\\]|\\.)*)"/gs;
  // Only the start is shown, and the pattern needs stack in proportion to its input.
  const start = command.slice(shell[0].length, 10_000);
  return start.replace(quoted, (_, single?: string, double = "") => single ?? double.replace(/\\(["\\$`])/g, "$1"));
}
