import { type Endpoint, PLACEHOLDER } from "../../wire/endpoint.js";

/** The sandbox may hold these for another Claude Code, which uses Anthropic's own API. */
const UNSET = {
  CLAUDE_CODE_OAUTH_TOKEN: undefined,
  ANTHROPIC_API_KEY: undefined,
  ANTHROPIC_AUTH_TOKEN: undefined,
  ANTHROPIC_BASE_URL: undefined,
};

/** The variables that send Claude Code to another provider. */
export function endpointVariables({ name, api, url, region }: Endpoint, model: string | undefined) {
  if (api === "bedrock") {
    return { ...UNSET, CLAUDE_CODE_USE_BEDROCK: "1", AWS_REGION: region, AWS_BEARER_TOKEN_BEDROCK: PLACEHOLDER };
  }
  // Subagents and summaries ask for a model by its class, and a server of the user's may have only this one.
  const classes = name ? [] : ["HAIKU", "SONNET", "OPUS"].map((size) => [`ANTHROPIC_DEFAULT_${size}_MODEL`, model]);
  return { ...UNSET, ANTHROPIC_BASE_URL: url, ANTHROPIC_AUTH_TOKEN: PLACEHOLDER, ...Object.fromEntries(classes) };
}
