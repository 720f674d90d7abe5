import { type Api, PLACEHOLDER } from "../../wire/endpoint.js";
import { NODE } from "../../wire/paths.js";
import type { Adapter } from "../adapter.js";
import { connectionOf, invocationFor, withVariables } from "../invocation.js";
import { readPi } from "./stream.js";

/** The layer's extension. It registers the provider in SANDBOX_PI_PROVIDER, so the user's models.json stays as it is. */
const EXTENSION = "/opt/sandbox/lib/pi-provider.js";

const PI_APIS: Record<Api, { api: string; path?: string }> = {
  anthropic: { api: "anthropic-messages" },
  openai: { api: "openai-completions" },
  "openai-responses": { api: "openai-responses" },
  google: { api: "google-generative-ai", path: "/v1beta" },
  bedrock: { api: "bedrock-converse-stream" },
};

const READER_FLAGS = [
  ...["--tools", "read,grep,find,ls"],
  // The worker can write the project's settings, extensions and instructions, so its reviewer loads none of them.
  ...["--no-approve", "--no-extensions", "--no-skills", "--no-context-files", "--no-prompt-templates", "--no-mcp"],
];

/** Pi's id for the provider, and what it has to be told about it. It has the models and prices of a named one. */
function providerOf({ name, api, url, model }: ReturnType<typeof connectionOf>) {
  const { api: piApi, path = "" } = PI_APIS[api];
  if (name === "anthropic") return { id: name, baseUrl: url };
  if (name) return { id: api === "bedrock" ? "amazon-bedrock" : name };
  const cost = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };
  // These limits are what Pi assumes for a model in models.json that states none.
  const limits = { contextWindow: 128_000, maxTokens: 16_384 };
  const models = [{ id: model, name: model, reasoning: false, input: ["text"], cost, ...limits }];
  return { id: "sandbox", baseUrl: url + path, api: piApi, apiKey: PLACEHOLDER, models };
}

export const adapter: Adapter = {
  invoke(request) {
    const connection = connectionOf(request.agent);
    const provider = providerOf(connection);
    const variables = {
      SANDBOX_PI_PROVIDER: JSON.stringify(provider),
      // With this, Pi would send a bearer token, where the proxy may hold Claude Code's.
      ANTHROPIC_AUTH_TOKEN: undefined,
      ...(connection.region && { AWS_REGION: connection.region, AWS_BEARER_TOKEN_BEDROCK: PLACEHOLDER }),
      ...(request.schema && { PI_CODING_AGENT_DIR: undefined }),
    };
    const argv = [
      // The project's Node, which is first in PATH, may be too old for Pi.
      ...[NODE, "/usr/local/bin/pi", "--mode", "json", "--no-session", "--offline", "--extension", EXTENSION],
      ...["--provider", provider.id, "--model", connection.model, "--api-key", PLACEHOLDER],
      ...(request.schema ? READER_FLAGS : ["--approve"]),
    ];
    return invocationFor(request, withVariables(variables, argv));
  },
  read: readPi,
};
