import { UsageError } from "../base/errors.js";
import { claude } from "./claude/description.js";
import { codex } from "./codex/description.js";
import { command } from "./command/description.js";
import { copilot } from "./copilot/description.js";
import type { AgentDescription } from "./description.js";
import { gemini } from "./gemini/description.js";
import { opencode } from "./opencode/description.js";
import { pi } from "./pi/description.js";

export const AGENTS = [claude, codex, pi, opencode, gemini, copilot, command];

export type AgentKind = (typeof AGENTS)[number]["name"];
export const DEFAULT_AGENT: AgentKind = claude.name;

export function agentNamed(kind: AgentKind): AgentDescription {
  const agent = AGENTS.find(({ name }) => name === kind);
  if (!agent) throw new UsageError(`there is no agent ${JSON.stringify(kind)}`);
  return agent;
}
