import { UsageError } from "../../base/errors.js";
import type { Progress } from "../../base/progress.js";
import { isLoopback } from "../../egress/host.js";
import { type Credential, grantOf } from "../../egress/policy.js";
import { parseRule } from "../../egress/rule.js";
import { credentialFrom, missing, PLACEHOLDER, type WallsContribution } from "./part.js";

export type AgentKind = "claude" | "codex" | "command";

const ANTHROPIC = "https://api.anthropic.com";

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

const ONLY_FOR_CLAUDE: Progress = {
  type: "warning",
  text: `only Claude Code may use a subscription's token: unset ${SUBSCRIPTION.variable} unless the command runs claude`,
};

/** The model APIs that these agents need. A command needs none, and gets each one whose credential is set. */
export function modelParts(agents: AgentKind[], env: NodeJS.ProcessEnv, needCredential: boolean): WallsContribution[] {
  const parts: WallsContribution[] = [];
  if (agents.includes("claude")) {
    const remedy =
      "Run `claude setup-token` and export the result as CLAUDE_CODE_OAUTH_TOKEN, or set ANTHROPIC_API_KEY.";
    parts.push(claudePart(env) ?? missing(needCredential, "there is no credential for Claude", remedy));
  }
  if (agents.includes("codex")) {
    const remedy = "Export an API key as CODEX_API_KEY or OPENAI_API_KEY.";
    parts.push(codexPart(env) ?? missing(needCredential, "there is no credential for Codex", remedy));
  }
  if (agents.includes("command")) {
    if (!agents.includes("claude")) parts.push(offered(() => claudePart(env)));
    if (!agents.includes("codex")) parts.push(offered(() => codexPart(env)));
  }
  return parts;
}

/** A command may never use the credential, so one that is stale or unusable must not stop it. */
function offered(read: () => WallsContribution | undefined): WallsContribution {
  try {
    const part = read();
    const notices = [...(part?.notices ?? []), ...(part?.env?.[SUBSCRIPTION.variable] ? [ONLY_FOR_CLAUDE] : [])];
    return { ...part, notices, proofs: [] };
  } catch (error) {
    if (!(error instanceof UsageError)) throw error;
    return { notices: [{ type: "warning", text: `${error.message}, so the command runs without it` }] };
  }
}

/** Where Claude is reached, and with which of the credentials that are set. */
function claudeAccount(env: NodeJS.ProcessEnv) {
  const base = env.ANTHROPIC_BASE_URL?.trim().replace(/\/+$/, "") || ANTHROPIC;
  const isGateway = base !== ANTHROPIC;
  const order = isGateway ? [GATEWAY_TOKEN, SUBSCRIPTION, API_KEY] : [SUBSCRIPTION, API_KEY, GATEWAY_TOKEN];
  const [kind, ...unused] = order.filter(({ variable }) => env[variable]?.trim());
  return { base, isGateway, kind, unused };
}

export function usesSubscription(env: NodeJS.ProcessEnv): boolean {
  return claudeAccount(env).kind === SUBSCRIPTION;
}

function claudePart(env: NodeJS.ProcessEnv): WallsContribution | undefined {
  const { base, isGateway, kind, unused } = claudeAccount(env);
  if (!kind) return undefined;
  if (isGateway) checkGateway(base);

  const { variable, header, renew } = kind;
  const prefix = header === "Authorization" ? "Bearer " : "";
  const credential = credentialFrom(variable, header, `${prefix}${env[variable]?.trim()}`);
  const hello = `${base}/api/hello`;
  const routes = [
    `POST ${base}/v1/messages`,
    `POST ${base}/v1/messages/count_tokens`,
    `GET ${base}/v1/models`,
    // Claude Code asks for these when it starts, and before WebFetch fetches a page.
    ...["claude_code/settings", "claude_code/policy_limits", "web/domain_info"].map(
      (path) => `GET,HEAD ${base}/api/${path}`,
    ),
  ];
  const through = isGateway ? ` through ${new URL(base).host}` : "";
  const ignored = unused.map((other) => `; ${other.variable} is not used`).join("");
  const headers = [`${header}: ${prefix}${PLACEHOLDER}`, "anthropic-version: 2023-06-01"];
  const url = `${base}/v1/messages`;
  const isSubscription = kind === SUBSCRIPTION;
  const listPrices = isSubscription ? ". limits.cost counts list prices on a subscription too" : "";
  const grant = (route: string, sent?: Credential) => grantOf({ ...parseRule(route), private: isGateway }, sent);
  return {
    grants: [...routes.map((route) => grant(route, credential)), grant(`GET,HEAD ${hello}`)],
    env: { [variable]: PLACEHOLDER, ...(isGateway && { ANTHROPIC_BASE_URL: base }) },
    notices: [
      { type: "info", text: `Claude is billed to ${kind.billed} (${variable})${through}${ignored}${listPrices}` },
    ],
    proofs: isSubscription
      ? [
          { variable, url: hello, headers: [], renew, by: "no-credential" },
          { variable, url, headers: [], renew, by: "claude" },
        ]
      : [{ variable, url, headers, renew }],
  };
}

function checkGateway(base: string): void {
  const url = URL.canParse(base) ? new URL(base) : undefined;
  if (url?.protocol === "https:" && !url.username && !url.password && !url.search && !isLoopback(url.hostname)) return;
  throw new UsageError("cannot use the gateway in ANTHROPIC_BASE_URL", {
    detail: "The proxy sends a credential only over verified TLS, and cannot reach this machine's localhost.",
    remedy: "Give an https:// address without a login or a query, or unset the variable.",
  });
}

function codexPart(env: NodeJS.ProcessEnv): WallsContribution | undefined {
  const variable = ["CODEX_API_KEY", "OPENAI_API_KEY"].find((name) => env[name]?.trim());
  if (!variable) return undefined;
  const credential = credentialFrom(variable, "Authorization", `Bearer ${env[variable]?.trim()}`);
  const url = "https://api.openai.com/v1/responses";
  const routes = [`GET,POST ${url}`, `POST ${url}/compact`, "GET api.openai.com/v1/models"];
  const renew = `Export a valid key as ${variable}.`;
  return {
    grants: routes.map((route) => grantOf(parseRule(route), credential)),
    env: { CODEX_API_KEY: PLACEHOLDER },
    notices: [{ type: "info", text: `OpenAI's models are billed to your API key, by the token (${variable})` }],
    proofs: [{ variable, url, headers: [`Authorization: Bearer ${PLACEHOLDER}`], renew }],
  };
}
