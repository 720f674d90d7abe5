import { PLACEHOLDER } from "../../wire/endpoint.js";
import { NODE } from "../../wire/paths.js";
import type { Adapter } from "../adapter.js";
import { invocationFor, withVariables } from "../invocation.js";
import { readGemini } from "./stream.js";

/** The layer's settings are in this folder. They count for more than the user's and the project's. */
const SETTINGS = "/etc/gemini-cli";

/** No approval mode is read-only: the model can enter plan mode, approve its own plan, and then run commands. */
const READER_FLAGS = [
  `--admin-policy=${SETTINGS}/reviewer.toml`,
  "--extensions=none",
  "--allowed-mcp-server-names=none",
];

/** The worker can write the project's settings and its .env, which could replace the system prompt. */
const READER_VARIABLES = {
  GEMINI_CLI_SYSTEM_SETTINGS_PATH: `${SETTINGS}/reviewer.json`,
  GEMINI_CLI_HOME: undefined,
  GEMINI_SYSTEM_MD: "false",
};

export const adapter: Adapter = {
  invoke(request) {
    const { model, endpoint } = request.agent;
    const variables = {
      // Gemini CLI hides the system's git config from its commands, and the user's name and the LFS filter are in it.
      GIT_CONFIG_GLOBAL: "/etc/gitconfig",
      ...(endpoint && { GOOGLE_GEMINI_BASE_URL: endpoint.url, GEMINI_API_KEY: PLACEHOLDER }),
      ...(request.schema && READER_VARIABLES),
    };
    const argv = [
      // The project's Node, which is first in PATH, may be too old for Gemini CLI.
      ...[NODE, "/usr/local/bin/gemini", "--output-format=stream-json", "--skip-trust"],
      ...(model ? [`--model=${model}`] : []),
      ...(request.schema ? READER_FLAGS : ["--approval-mode=yolo"]),
    ];
    // It would start itself again, with a heap of half the machine's memory whatever the container's limit.
    return invocationFor(request, withVariables(variables, argv), { GEMINI_CLI_NO_RELAUNCH: "true" });
  },
  read: readGemini,
};
