import type { Provider } from "../provider.js";

const VARIABLES = ["CODEX_API_KEY", "OPENAI_API_KEY"];
const RESPONSES = "https://api.openai.com/v1/responses";

export const openai: Provider = {
  variables: VARIABLES,
  variablePrefixes: ["OPENAI_", "CODEX_"],
  remedies: {
    missing: "Export an API key as CODEX_API_KEY or OPENAI_API_KEY.",
    refused: "Renew the key in CODEX_API_KEY or OPENAI_API_KEY.",
  },
  account(env) {
    const variable = VARIABLES.find((name) => env[name]?.trim());
    if (!variable) return undefined;
    return {
      variable,
      header: "Authorization",
      prefix: "Bearer ",
      agentVariable: "CODEX_API_KEY",
      routes: [`GET,POST ${RESPONSES}`, `POST ${RESPONSES}/compact`, "GET api.openai.com/v1/models"],
      billing: `OpenAI's models are billed to your API key, by the token (${variable})`,
      tests: [{ variable, url: RESPONSES, headers: [], renew: `Export a valid key as ${variable}.` }],
    };
  },
};
