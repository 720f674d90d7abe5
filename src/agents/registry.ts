import { UsageError } from "../base/errors.js";
import { claude } from "./claude/description.js";
import { codex } from "./codex/description.js";
import { command } from "./command/description.js";
import type { AgentDescription } from "./description.js";

export const AGENTS = [claude, codex, command];

export type AgentKind = (typeof AGENTS)[number]["name"];
export const DEFAULT_AGENT: AgentKind = claude.name;

export function agentNamed(kind: AgentKind): AgentDescription {
  const agent = AGENTS.find(({ name }) => name === kind);
  if (!agent) throw new UsageError(`there is no agent ${JSON.stringify(kind)}`);
  return agent;
}
