import { BEARER, routesOf, testOf } from "../apis.js";
import type { Provider } from "../provider.js";

const name = "openrouter";
const variable = "OPENROUTER_API_KEY";
const CHAT = { name, api: "openai", url: "https://openrouter.ai/api/v1" } as const;
const ENDPOINTS = [
  CHAT,
  { name, api: "openai-responses", url: CHAT.url } as const,
  { name, api: "anthropic", url: "https://openrouter.ai/api" } as const,
];

export const openrouter: Provider = {
  name,
  variables: [variable],
  variablePrefixes: [],
  defaultModel: "anthropic/claude-sonnet-5.5",
  remedies: { missing: `Export an API key as ${variable}.`, refused: `Renew the key in ${variable}.` },
  endpoints: () => ENDPOINTS,
  account(env) {
    if (!env[variable]?.trim()) return undefined;
    return {
      key: { variable, ...BEARER },
      routes: routesOf(...ENDPOINTS),
      billing: `the model is billed to your OpenRouter account (${variable})`,
      tests: [testOf(CHAT, variable)],
    };
  },
};
