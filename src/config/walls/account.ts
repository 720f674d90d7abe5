import { UsageError } from "../../base/errors.js";
import { isLoopback } from "../../egress/host.js";
import { type Credential, grantOf } from "../../egress/policy.js";
import { parseRule } from "../../egress/rule.js";
import type { Account } from "../../providers/provider.js";
import { credentialFrom, PLACEHOLDER, type WallsContribution } from "./contribution.js";

/** `variables` names those of the user's that it was made from. */
export type AccountContribution = WallsContribution & { variables?: string[]; isSubscription?: boolean };

/**
 * Who needs the placeholder: the provider's own program, a command that names the provider or is only offered it, or
 * an adapter. An adapter hands it to its program itself, so that it cannot change how another agent logs in.
 */
type User = "own program" | "command" | "offer" | "adapter";

/** The rules, the placeholder and the tests for one account with a model's provider. */
export function accountContribution(account: Account, env: NodeJS.ProcessEnv, user: User): AccountContribution {
  const { key, agentVariable = key?.variable, routes, openRoutes = [], gateway, subscription } = account;
  if (gateway) checkGateway(gateway.variable, gateway.url);
  const credential = key && credentialFrom(key.variable, key.header, `${key.prefix}${env[key.variable]?.trim()}`);
  const grant = (route: string, sent?: Credential) => grantOf(parseRule(gateway ? `${route} private` : route), sent);
  const placeholder = key ? [`${key.header}: ${key.prefix}${PLACEHOLDER}`] : [];
  const variables = {
    ...(agentVariable && { [agentVariable]: PLACEHOLDER }),
    ...(key && user === "command" && { [key.variable]: PLACEHOLDER }),
    ...(gateway && { [gateway.variable]: gateway.url }),
  };
  return {
    grants: [...routes.map((route) => grant(route, credential)), ...openRoutes.map((route) => grant(route))],
    env: user === "adapter" ? {} : variables,
    variables: Object.keys(variables),
    isSubscription: subscription !== undefined,
    notices: [
      { type: "info", topic: "model-credential", text: account.billing },
      ...(subscription && user !== "own program" ? [{ type: "warning", text: subscription.warning } as const] : []),
    ],
    credentialTests: account.tests.map((test) =>
      test.by ? test : { ...test, headers: [...placeholder, ...test.headers] },
    ),
  };
}

function checkGateway(variable: string, base: string): void {
  const url = URL.parse(base);
  if (url?.protocol === "https:" && !url.username && !url.password && !url.search && !isLoopback(url.hostname)) return;
  throw new UsageError(`cannot use the gateway in ${variable}`, {
    detail: "The proxy sends a credential only over verified TLS, and cannot reach this machine's localhost.",
    remedy: "Give an https:// address without a login or a query, or unset the variable.",
  });
}
