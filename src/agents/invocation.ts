import { SandboxError } from "../base/errors.js";
import { type AgentOptions, ANSWER_REQUEST } from "../wire/agent.js";
import type { Endpoint } from "../wire/endpoint.js";
import type { AgentRequest, Invocation } from "./adapter.js";
import { schemaText } from "./json.js";

/** The endpoint and the model of an agent that cannot find either by itself. The controller always gives it both. */
export function connectionOf({ endpoint, model }: AgentOptions): Endpoint & { model: string } {
  if (!endpoint || !model) throw new SandboxError("the agent was given no endpoint or no model");
  return { ...endpoint, model };
}

/** Sets variables, and unsets the undefined ones, over the sandbox's environment. An invocation's `env` lies under it. */
export function withVariables(variables: Record<string, string | undefined>, argv: string[]): string[] {
  const entries = Object.entries(variables);
  return [
    "/usr/bin/env",
    ...entries.flatMap(([name, value]) => (value === undefined ? `--unset=${name}` : [])),
    ...entries.flatMap(([name, value]) => (value === undefined ? [] : `${name}=${value}`)),
    ...argv,
  ];
}

const IN_EMPTY_HOME = `HOME=$(mktemp --directory) || exit; trap 'rm -rf "$HOME"' EXIT; cat - "$0" | "$@"`;

/**
 * Starts a program that has no flag for a schema. A read-only call gets the schema at the end of its prompt, and an
 * empty home folder, because the worker can write the settings, hooks and instructions in the usual one.
 */
export function invocationFor(
  { schema, folder }: AgentRequest,
  argv: string[],
  env: Invocation["env"] = {},
): Invocation {
  if (!schema) return { argv, env, files: {} };
  const files = { "answer.md": `\n${ANSWER_REQUEST}${schemaText(schema)}\n` };
  return { argv: ["bash", "-c", IN_EMPTY_HOME, `${folder}/answer.md`, ...argv], env, files };
}
