import { readFileSync } from "node:fs";
import type { AgentExit, AgentRequest } from "../../../src/agents/adapter.js";
import { AGENTS } from "../../../src/agents/registry.js";
import type { AgentSpec } from "../../../src/wire/agent-spec.js";

const adapters = new Map(await Promise.all(AGENTS.map(async (agent) => [agent.name, await agent.loadAdapter()])));

export const SCHEMA = { $schema: "https://json-schema.org/draft/2020-12/schema", type: "object" };

export function request(kind: AgentSpec["kind"], agent: Partial<AgentSpec> = {}, rest = {}): AgentRequest {
  return { agent: { kind, disallowedTools: [], ...agent }, budget: 50, folder: "/run/call", ...rest };
}

/** What the real program printed against the scripted model. */
export function recorded(name: string) {
  return readFileSync(new URL(`../../fixtures/agents/${name}.jsonl`, import.meta.url), "utf8")
    .trimEnd()
    .split("\n");
}

/** Feeds lines, or events as JSON, to a reader. */
export function read(kind: AgentSpec["kind"], lines: unknown[], exit: Partial<AgentExit> = {}, schema?: object) {
  const reader = adapters.get(kind).adapter.read(request(kind, {}, { schema }));
  const activity = lines.flatMap((line) => reader.line(typeof line === "string" ? line : JSON.stringify(line)));
  return { activity, finished: reader.finished(), ...reader.result({ code: 0, signal: null, stderr: "", ...exit }) };
}
