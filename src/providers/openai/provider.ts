import { BEARER, firstSet, routesOf, testOf } from "../apis.js";
import type { Provider } from "../provider.js";

const VARIABLES = ["CODEX_API_KEY", "OPENAI_API_KEY"];
const RESPONSES = { name: "openai", api: "openai-responses", url: "https://api.openai.com/v1" } as const;

export const openai: Provider = {
  name: RESPONSES.name,
  variables: VARIABLES,
  variablePrefixes: ["OPENAI_", "CODEX_"],
  isOfferedToCommands: true,
  defaultModel: "gpt-6.1-terra",
  remedies: {
    missing: "Export an API key as CODEX_API_KEY or OPENAI_API_KEY.",
    refused: "Renew the key in CODEX_API_KEY or OPENAI_API_KEY.",
  },
  endpoints: () => [RESPONSES],
  account(env) {
    const variable = firstSet(VARIABLES, env);
    if (!variable) return undefined;
    return {
      key: { variable, ...BEARER },
      agentVariable: "CODEX_API_KEY",
      routes: routesOf(RESPONSES),
      billing: `OpenAI's models are billed to your API key, by the token (${variable})`,
      tests: [testOf(RESPONSES, variable)],
    };
  },
};
