import { randomUUID } from "node:crypto";
import { CLAUDE_MODELS } from "../../providers/anthropic/provider.js";
import type { Adapter, AgentRequest } from "../adapter.js";
import { isPriced } from "../cost.js";
import { withVariables } from "../invocation.js";
import { schemaText } from "../json.js";
import { endpointVariables } from "./endpoint.js";
import { readClaude } from "./stream.js";

/** Leaves out the tools that keep the process alive after its answer, or that move it to another worktree. */
const WORKER_TOOLS = "Bash,Read,Edit,Write,NotebookEdit,Glob,Grep,Task,Skill,WebFetch,WebSearch";
/** In the mode `dontAsk`, Bash runs only what Claude Code knows to be read-only, such as `git diff`. */
const READER_TOOLS = "Bash,Read,Glob,Grep";

const ENV = {
  CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
  CLAUDE_CODE_DISABLE_BACKGROUND_TASKS: "1",
  CLAUDE_CODE_DISABLE_CRON: "1",
  // Each iteration starts afresh: what carries over is in the repository and the prompt.
  CLAUDE_CODE_DISABLE_AUTO_MEMORY: "1",
  // These take about half a minute. The loop does the long waiting, where the user can see it, and then resumes.
  CLAUDE_CODE_MAX_RETRIES: "6",
  // With no background tasks a command is killed at its time-out, and two minutes is short for a test suite.
  BASH_DEFAULT_TIMEOUT_MS: String(5 * 60_000),
  BASH_MAX_TIMEOUT_MS: String(30 * 60_000),
};

function roleFlags({ schema, resume }: AgentRequest): string[] {
  if (!schema) {
    return [
      "--input-format=stream-json",
      "--dangerously-skip-permissions",
      `--tools=${WORKER_TOOLS}`,
      ...(resume ? [`--resume=${resume}`] : []),
    ];
  }
  return [
    // The worker could rewrite a saved session, so a reviewer is never resumed.
    "--no-session-persistence",
    "--permission-mode=dontAsk",
    `--tools=${READER_TOOLS}`,
    // The worker can write settings, hooks, MCP servers and CLAUDE.md, so its reviewer loads none of them.
    ...["--setting-sources", ""],
    "--strict-mcp-config",
    `--json-schema=${schemaText(schema)}`,
  ];
}

function limitFlags({ agent, budget }: AgentRequest): string[] {
  return [
    ...(agent.maxTurns === undefined ? [] : [`--max-turns=${agent.maxTurns}`]),
    // Claude Code refuses a budget of zero, and would count an invented price against one.
    ...(Number.isFinite(budget) && isPriced(agent, CLAUDE_MODELS)
      ? [`--max-budget-usd=${Math.max(budget, 0.0001).toFixed(4)}`]
      : []),
    ...(agent.disallowedTools.length > 0 ? [`--disallowedTools=${agent.disallowedTools.join(",")}`] : []),
  ];
}

/** The model gets it with the next tool's result. One that comes during its last reply starts another turn. */
function userMessage(content: string): string {
  return `${JSON.stringify({ type: "user", uuid: randomUUID(), message: { role: "user", content } })}\n`;
}

export const adapter: Adapter = {
  invoke(request) {
    const { model, endpoint } = request.agent;
    const argv = [
      ...["claude", "--print", "--output-format=stream-json", "--verbose"],
      ...(model ? [`--model=${model}`] : []),
      ...roleFlags(request),
      ...limitFlags(request),
    ];
    return {
      argv: endpoint ? withVariables(endpointVariables(endpoint, model), argv) : argv,
      env: ENV,
      files: {},
      message: request.schema ? undefined : userMessage,
    };
  },
  read: readClaude,
};
