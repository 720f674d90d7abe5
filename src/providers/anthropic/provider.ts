import { routesOf } from "../apis.js";
import type { Account, Provider } from "../provider.js";
import { anthropicFault } from "./account-faults.js";
import { subscriptionTest } from "./subscription-test.js";

const ANTHROPIC = "https://api.anthropic.com";

/** The names of Anthropic's models, as any provider writes them. */
export const CLAUDE_MODELS = /claude|opus|sonnet|haiku/i;

// Claude Code picks its mode by the variable, so the placeholder goes into the one that the real credential came from.
const SUBSCRIPTION = {
  variable: "CLAUDE_CODE_OAUTH_TOKEN",
  header: "Authorization",
  billed: "your Claude subscription",
  renew: "Make a new token with `claude setup-token`, and export it as CLAUDE_CODE_OAUTH_TOKEN.",
};
const API_KEY = {
  variable: "ANTHROPIC_API_KEY",
  header: "x-api-key",
  billed: "your API key, by the token",
  renew: "Export a valid key as ANTHROPIC_API_KEY, or use a subscription: `claude setup-token`.",
};
const GATEWAY_TOKEN = {
  variable: "ANTHROPIC_AUTH_TOKEN",
  header: "Authorization",
  billed: "your gateway's account",
  renew: "Export a valid token for the gateway as ANTHROPIC_AUTH_TOKEN.",
};

const ONLY_FOR_CLAUDE = `only Claude Code may use a subscription's token: unset ${SUBSCRIPTION.variable} unless the command runs claude`;

export const anthropic: Provider = {
  name: "anthropic",
  variables: [SUBSCRIPTION.variable, API_KEY.variable, GATEWAY_TOKEN.variable],
  variablePrefixes: ["ANTHROPIC_", "CLAUDE_"],
  subscription: { variable: SUBSCRIPTION.variable, prefix: "sk-ant-oat" },
  isOfferedToCommands: true,
  defaultModel: "claude-sonnet-5-5",
  remedies: {
    missingKey: "Export an API key as ANTHROPIC_API_KEY, or name another `provider`.",
    missing: "Run `claude setup-token` and export the result as CLAUDE_CODE_OAUTH_TOKEN, or set ANTHROPIC_API_KEY.",
    refused: "Renew the credential (for a Claude subscription: claude setup-token).",
  },
  endpoints: (env) => [{ name: "anthropic", api: "anthropic", url: baseIn(env) }],
  account,
  accountFault: anthropicFault,
  programTest: subscriptionTest,
};

function baseIn(env: NodeJS.ProcessEnv): string {
  return env.ANTHROPIC_BASE_URL?.trim().replace(/\/+$/, "") || ANTHROPIC;
}

function account(env: NodeJS.ProcessEnv): Account | undefined {
  const base = baseIn(env);
  const isGateway = base !== ANTHROPIC;
  const order = isGateway ? [GATEWAY_TOKEN, SUBSCRIPTION, API_KEY] : [SUBSCRIPTION, API_KEY, GATEWAY_TOKEN];
  const [kind, ...unused] = order.filter(({ variable }) => env[variable]?.trim());
  if (!kind) return undefined;

  const { variable, header, renew } = kind;
  const isSubscription = kind === SUBSCRIPTION;
  const hello = `${base}/api/hello`;
  const through = isGateway ? ` through ${URL.parse(base)?.host ?? base}` : "";
  const ignored = unused.map((other) => `; ${other.variable} is not used`).join("");
  const listPrices = isSubscription ? ". limits.cost counts list prices on a subscription too" : "";
  const test = { variable, url: `${base}/v1/messages`, urlFrom: "ANTHROPIC_BASE_URL", headers: [], renew };
  return {
    key: { variable, header, prefix: header === "Authorization" ? "Bearer " : "" },
    routes: [
      ...routesOf({ api: "anthropic", url: base }),
      // Claude Code asks for these when it starts, and before WebFetch fetches a page.
      ...["claude_code/settings", "claude_code/policy_limits", "web/domain_info"].map(
        (path) => `GET,HEAD ${base}/api/${path}`,
      ),
    ],
    openRoutes: [`GET,HEAD ${hello}`],
    gateway: isGateway ? { variable: test.urlFrom, url: base } : undefined,
    billing: `Claude is billed to ${kind.billed} (${variable})${through}${ignored}${listPrices}`,
    subscription: isSubscription ? { warning: ONLY_FOR_CLAUDE } : undefined,
    // Only Claude Code may use a subscription's token, so curl then tests just the connection.
    tests: isSubscription
      ? [
          { ...test, url: hello, by: "no-credential" },
          { ...test, by: subscriptionTest.name },
        ]
      : [{ ...test, headers: ["anthropic-version: 2023-06-01"] }],
  };
}
