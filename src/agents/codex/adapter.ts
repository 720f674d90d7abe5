import { PLACEHOLDER } from "../../wire/endpoint.js";
import type { Adapter } from "../adapter.js";
import { schemaText } from "../json.js";
import { readCodex } from "./stream.js";

/**
 * Given as flags, so that the user's own config.toml stays as it is. The built-in provider would try a WebSocket
 * first and take the key to a second host; with these, Codex speaks plain HTTPS to one.
 */
const SETTINGS = {
  model_provider: "sandbox",
  "model_providers.sandbox.env_key": "CODEX_API_KEY",
  // The loop does the long waiting, where the user can see it.
  "model_providers.sandbox.request_max_retries": 1,
  "model_providers.sandbox.stream_max_retries": 2,
  "features.unbounded_connection_retries": false,
  "features.plugins": false,
  "features.apps": false,
  "analytics.enabled": false,
};

/** The worker can write Codex's config, hooks and AGENTS.md, so its reviewer loads none of them. */
const READER_FLAGS = [
  "--ephemeral",
  "--ignore-user-config",
  "--ignore-rules",
  "--disable=hooks",
  "--config=project_doc_max_bytes=0",
];

export const adapter: Adapter = {
  invoke({ agent, schema, folder, resume }) {
    const settings = {
      ...SETTINGS,
      // By this name, Codex knows that it may use what only OpenAI's own servers have.
      "model_providers.sandbox.name": agent.endpoint ? "Sandbox" : "OpenAI",
      "model_providers.sandbox.base_url": agent.endpoint?.url ?? "https://api.openai.com/v1",
    };
    const argv = [
      ...["codex", "exec", "--json", "--skip-git-repo-check"],
      // Codex's own sandbox needs namespaces that the container does not grant: under it, every command fails.
      "--dangerously-bypass-approvals-and-sandbox",
      ...Object.entries(settings).map(([key, value]) => `--config=${key}=${JSON.stringify(value)}`),
      ...(agent.model ? [`--model=${agent.model}`] : []),
      ...(schema ? [...READER_FLAGS, `--output-schema=${folder}/schema.json`] : []),
      ...(resume ? ["resume", resume] : []),
      "-",
    ];
    const env = {
      ...(agent.endpoint && { CODEX_API_KEY: PLACEHOLDER }),
      CODEX_CA_CERTIFICATE: "/etc/ssl/certs/ca-certificates.crt",
    };
    const files: Record<string, string> = schema ? { "schema.json": schemaText(schema) } : {};
    return { argv, env, files };
  },
  read: readCodex,
};
