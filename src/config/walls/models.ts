import { type AgentKind, agentNamed } from "../../agents/registry.js";
import { UsageError } from "../../base/errors.js";
import { isLoopback } from "../../egress/host.js";
import { type Credential, grantOf } from "../../egress/policy.js";
import { parseRule } from "../../egress/rule.js";
import type { Account, Provider } from "../../providers/provider.js";
import { PROVIDERS } from "../../providers/registry.js";
import { credentialFrom, missing, PLACEHOLDER, type WallsContribution } from "./contribution.js";

/** The model APIs that these agents need. A command needs none, and gets each one whose credential is set. */
export function modelContributions(
  kinds: AgentKind[],
  env: NodeJS.ProcessEnv,
  needCredential: boolean,
): WallsContribution[] {
  const agents = kinds.map(agentNamed);
  const needed: WallsContribution[] = [];
  const optional: WallsContribution[] = [];
  for (const provider of PROVIDERS) {
    const agent = agents.find((one) => one.provider === provider);
    if (agent) needed.push(required(provider, agent.title, env, needCredential));
    else if (agents.some((one) => !one.provider)) optional.push(offered(provider, env));
  }
  return [...needed, ...optional];
}

function required(provider: Provider, agent: string, env: NodeJS.ProcessEnv, isNeeded: boolean): WallsContribution {
  const account = provider.account(env);
  if (account) return accountContribution(account, env);
  const { notices } = missing(isNeeded, `there is no credential for ${agent}`, provider.remedies.missing);
  return { notices: notices?.map((notice) => ({ ...notice, topic: "model-credential" })) };
}

/** A command may never use the credential, so one that is stale or unusable must not stop it. */
function offered(provider: Provider, env: NodeJS.ProcessEnv): WallsContribution {
  const account = provider.account(env);
  if (!account) return {};
  try {
    const contribution = accountContribution(account, env);
    if (account.subscription) contribution.notices?.push({ type: "warning", text: account.subscription.warning });
    return { ...contribution, credentialTests: [] };
  } catch (error) {
    if (!(error instanceof UsageError)) throw error;
    return { notices: [{ type: "warning", text: `${error.message}, so the command runs without it` }] };
  }
}

function accountContribution(account: Account, env: NodeJS.ProcessEnv): WallsContribution {
  const { variable, header, prefix, routes, openRoutes = [], gateway } = account;
  if (gateway) checkGateway(gateway.variable, gateway.url);
  const credential = credentialFrom(variable, header, `${prefix}${env[variable]?.trim()}`);
  const grant = (route: string, sent?: Credential) =>
    grantOf({ ...parseRule(route), private: gateway !== undefined }, sent);
  const placeholder = `${header}: ${prefix}${PLACEHOLDER}`;
  return {
    grants: [...routes.map((route) => grant(route, credential)), ...openRoutes.map((route) => grant(route))],
    env: { [account.agentVariable]: PLACEHOLDER, ...(gateway && { [gateway.variable]: gateway.url }) },
    notices: [{ type: "info", topic: "model-credential", text: account.billing }],
    credentialTests: account.tests.map((test) =>
      test.by ? test : { ...test, headers: [placeholder, ...test.headers] },
    ),
  };
}

function checkGateway(variable: string, base: string): void {
  const url = URL.canParse(base) ? new URL(base) : undefined;
  if (url?.protocol === "https:" && !url.username && !url.password && !url.search && !isLoopback(url.hostname)) return;
  throw new UsageError(`cannot use the gateway in ${variable}`, {
    detail: "The proxy sends a credential only over verified TLS, and cannot reach this machine's localhost.",
    remedy: "Give an https:// address without a login or a query, or unset the variable.",
  });
}
