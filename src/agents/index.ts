import type { AgentSpec } from "../wire/agent.js";
import type { Adapter } from "./adapter.js";
import { claude } from "./claude/adapter.js";
import { codex } from "./codex/adapter.js";
import { command } from "./command/adapter.js";

const ADAPTERS: Record<AgentSpec["kind"], Adapter> = { claude, codex, command };

export function adapterFor(kind: AgentSpec["kind"]): Adapter {
  return ADAPTERS[kind];
}
