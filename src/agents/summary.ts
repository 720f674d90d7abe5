import type { AgentActivity } from "../wire/agent.js";

/** The inputs that say most about a tool call, best first. */
const SUMMARY_INPUTS = [
  "command",
  "file_path",
  "filePath",
  "notebook_path",
  "pattern",
  "path",
  "url",
  "query",
  "skill",
  "description",
];
const WORKSPACE = "/workspace/";
const MAX_SUMMARY = 160;
const MAX_REASON = 500;

function truncate(text: string, length: number): string {
  if (text.length <= length) return text;
  // Cutting between the halves of a surrogate pair would leave half a character.
  return `${text.slice(0, length - 1).replace(/[\uD800-\uDBFF]$/, "")}…`;
}

/** The first line of what a tool was given, with a mark where there is more. */
export function summarise(text: string): string {
  const [first = "", second] = text.trim().split(/[\r\n]/, 2);
  return truncate(second === undefined ? first : `${first.trimEnd()} …`, MAX_SUMMARY);
}

/** A program's own account of a failure, on one line. */
export function reason(text: string): string {
  return truncate(text.replace(/\s+/g, " ").trim(), MAX_REASON);
}

export function inWorkspace(path: string): string {
  return path.startsWith(WORKSPACE) ? path.slice(WORKSPACE.length) : path;
}

export function toolCall(name: string, input: Record<string, unknown>): AgentActivity {
  const inputs = [...SUMMARY_INPUTS.map((key) => input[key]), ...Object.values(input)];
  const shown = inputs.find((value) => typeof value === "string") ?? "";
  const summary = summarise(shown === input.command ? shown : inWorkspace(shown));
  return { type: "agent.tool", tool: summarise(name), summary };
}
