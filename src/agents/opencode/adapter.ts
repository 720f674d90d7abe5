import { type Api, PLACEHOLDER } from "../../wire/endpoint.js";
import type { Adapter } from "../adapter.js";
import { connectionOf, invocationFor, withVariables } from "../invocation.js";
import { readOpenCode } from "./stream.js";

/** The client that OpenCode has built in for each API, and what its base URL has after ours. */
const CLIENTS: Record<Api, { npm: string; path?: string }> = {
  anthropic: { npm: "@ai-sdk/anthropic", path: "/v1" },
  openai: { npm: "@ai-sdk/openai-compatible" },
  "openai-responses": { npm: "@ai-sdk/openai" },
  google: { npm: "@ai-sdk/google", path: "/v1beta" },
  bedrock: { npm: "@ai-sdk/amazon-bedrock" },
};

const ENV = {
  OPENCODE_DISABLE_MODELS_FETCH: "1",
  OPENCODE_DISABLE_AUTOUPDATE: "1",
  OPENCODE_DISABLE_LSP_DOWNLOAD: "1",
  // No session is resumed, so none is kept.
  OPENCODE_DB: ":memory:",
  // Two minutes is short for a test suite.
  OPENCODE_EXPERIMENTAL_BASH_DEFAULT_TIMEOUT_MS: String(5 * 60_000),
};

/** The worker can write the project's config, plugins and instructions. The layer's config allows only reading. */
const READER_VARIABLES = {
  XDG_CONFIG_HOME: "/opt/sandbox/lib/opencode-reviewer",
  OPENCODE_CONFIG: undefined,
  OPENCODE_CONFIG_DIR: undefined,
  OPENCODE_PERMISSION: undefined,
  OPENCODE_PURE: "1",
  OPENCODE_DISABLE_PROJECT_CONFIG: "1",
  OPENCODE_DISABLE_EXTERNAL_SKILLS: "1",
};

export const adapter: Adapter = {
  invoke(request) {
    const { name, api, url, region, model: given } = connectionOf(request.agent);
    const { npm, path = "" } = CLIENTS[api];
    const id = api === "bedrock" ? "amazon-bedrock" : (name ?? "sandbox");
    // OpenCode's users write the provider before the model. OpenRouter's own models begin with its name too.
    const isPrefixed = given.startsWith(`${id}/`) && (id !== "openrouter" || given.split("/").length > 2);
    const model = isPrefixed ? given.slice(id.length + 1) : given;
    // Listing the model lets OpenCode ask for one that its catalogue lacks. One that it has keeps its price.
    const provider = {
      ...(!name && { npm }),
      options: { baseURL: url + path, apiKey: PLACEHOLDER, region },
      models: { [model]: {} },
    };
    const config = { provider: { [id]: provider }, enabled_providers: [id], share: "disabled", snapshot: false };
    const variables = { OPENCODE_CONFIG_CONTENT: JSON.stringify(config), ...(request.schema && READER_VARIABLES) };
    // Without a title, OpenCode would ask a second model for one.
    const argv = ["opencode", "run", "--format=json", "--title=sandbox", `--model=${id}/${model}`];
    return invocationFor(request, withVariables(variables, request.schema ? argv : [...argv, "--auto"]), ENV);
  },
  read: readOpenCode,
};
