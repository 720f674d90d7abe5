import { PLACEHOLDER } from "../../wire/endpoint.js";
import { NODE } from "../../wire/paths.js";
import type { Adapter } from "../adapter.js";
import { connectionOf, invocationFor, withVariables } from "../invocation.js";
import { readCopilot } from "./stream.js";

/** The layer's launcher. It runs Copilot CLI, and then prints the tokens, which the program only writes to a file. */
const LAUNCHER = "/opt/sandbox/lib/copilot-with-usage.mjs";

const READER_FLAGS = ["--available-tools=view,grep,glob", "--allow-all-tools", "--no-custom-instructions"];
/** In a folder that it does not trust, Copilot CLI starts none of the hooks and MCP servers that the worker can write. */
const READER_VARIABLES = { COPILOT_ALLOW_ALL: undefined, COPILOT_HOME: undefined };

export const adapter: Adapter = {
  invoke(request) {
    const { api, url, model } = connectionOf(request.agent);
    const variables = {
      // It would otherwise ask GitHub for releases, with whatever token the proxy holds for that host.
      COPILOT_OFFLINE: "true",
      COPILOT_PROVIDER_BASE_URL: url,
      COPILOT_PROVIDER_TYPE: api === "anthropic" ? "anthropic" : "openai",
      COPILOT_PROVIDER_WIRE_API: api === "openai-responses" ? "responses" : undefined,
      COPILOT_PROVIDER_API_KEY: PLACEHOLDER,
      COPILOT_MODEL: model,
      ...(request.schema ? READER_VARIABLES : { COPILOT_ALLOW_ALL: "true" }),
    };
    const argv = [
      ...[NODE, LAUNCHER, "--output-format=json", "--no-ask-user", "--no-auto-update"],
      ...(request.schema ? READER_FLAGS : ["--allow-all"]),
    ];
    return invocationFor(request, withVariables(variables, argv));
  },
  read: readCopilot,
};
