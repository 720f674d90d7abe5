import { isDeepStrictEqual } from "node:util";
import { agentNamed } from "../../agents/registry.js";
import { UsageError } from "../../base/errors.js";
import type { Grant } from "../../egress/policy.js";
import type { Provider } from "../../providers/provider.js";
import { PROVIDERS, withoutSubscriptions } from "../../providers/registry.js";
import type { AgentSpec, ModelUser } from "../../wire/agent-spec.js";
import { isProvidersOwn, providerOf } from "../endpoint.js";
import { type AccountContribution, accountContribution } from "./account.js";
import { missing } from "./contribution.js";

/** The model APIs that these agents need. A command that names none is offered those whose credentials are set. */
export function modelContributions(
  users: ModelUser[],
  env: NodeJS.ProcessEnv,
  needCredential: boolean,
): AccountContribution[] {
  const agents = users.map((user) => (typeof user === "string" ? { kind: user } : user));
  const offers = agents.every(providerOf) ? [] : PROVIDERS.filter((provider) => provider.isOfferedToCommands);
  const all = [
    ...agents.flatMap((agent) => required(agent, env, needCredential) ?? []),
    ...offers.map((provider) => offered(provider, env)),
  ];
  // Agents that share an account share its rules, its notice and its test.
  const byAccount = new Map<string, AccountContribution>();
  for (const one of all) {
    const id = JSON.stringify(one.grants ?? one.notices);
    const first = byAccount.get(id) ?? one;
    byAccount.set(id, { ...first, env: { ...first.env, ...one.env } });
  }
  const accounts = [...byAccount.values()];
  refuseClashes(accounts);
  return keptApart(accounts);
}

function required(
  spec: Pick<AgentSpec, "kind" | "provider">,
  env: NodeJS.ProcessEnv,
  isNeeded: boolean,
): AccountContribution | undefined {
  const agent = agentNamed(spec.kind);
  const provider = providerOf(spec);
  if (!provider) return undefined;
  const isCommand = !agent.provider;
  const isDirect = isCommand || isProvidersOwn(agent, provider);
  const maySubscribe = isDirect && provider.subscription !== undefined;
  const account = provider.account(maySubscribe ? env : withoutSubscriptions(env));
  if (account) return accountContribution(account, env, isCommand ? "command" : isDirect ? "own program" : "adapter");

  const { missing: remedy, missingKey = remedy } = provider.remedies;
  const withheld = provider.account(env) ? "A subscription's token goes only to its maker's own program. " : "";
  const message = `there is no credential for ${agent.title}`;
  const { notices } = missing(isNeeded, message, withheld + (maySubscribe ? remedy : missingKey));
  return { notices: notices?.map((notice) => ({ ...notice, topic: "model-credential" })) };
}

/** A command may never use the credential, so one that is stale or unusable must not stop it. */
function offered(provider: Provider, env: NodeJS.ProcessEnv): AccountContribution {
  const account = provider.account(env);
  if (!account) return {};
  try {
    return { ...accountContribution(account, env, "offer"), credentialTests: [] };
  } catch (error) {
    if (!(error instanceof UsageError)) throw error;
    return { notices: [{ type: "warning", text: `${error.message}, so the command runs without it` }] };
  }
}

/** The proxy chooses a credential by the route. Only a subscription is also told apart, by its header. */
function refuseClashes(accounts: AccountContribution[]): void {
  const routes = accounts.flatMap((account) =>
    (account.grants ?? []).map(({ host, port, paths, credential }) => ({
      account,
      credential,
      route: `${host}:${port}${paths}`,
    })),
  );
  for (const one of routes) {
    const other = routes.find(({ account, credential, route }) => {
      if (route !== one.route || isDeepStrictEqual(credential, one.credential)) return false;
      return !(account.isSubscription || one.account.isSubscription) || credential?.header === one.credential?.header;
    });
    if (!other) continue;
    const [first, second] = [one, other].map(({ account }) => account.variables?.[0] ?? "no key");
    throw new UsageError(`two agents would use ${one.route}, one with ${first} and one with ${second}`, {
      remedy: "The proxy cannot tell their requests apart. Give both the same key, or one of them another provider.",
    });
  }
}

/**
 * A subscription may be used on the host where another agent uses an API key. The proxy would add both to every
 * request, so there it adds each only in place of a placeholder in its own header.
 */
function keptApart(contributions: AccountContribution[]): AccountContribution[] {
  const subscribed = contributions.find((one) => one.isSubscription);
  const { host } = subscribed?.grants?.[0] ?? {};
  const isThere = (grant: Grant) => grant.host === host;
  const others = contributions.filter((one) => one !== subscribed && one.grants?.some(isThere));
  if (others.length === 0) return contributions;
  const apart = (grant: Grant): Grant =>
    grant.credential && isThere(grant) ? { ...grant, credential: { ...grant.credential, replacesOnly: true } } : grant;
  return contributions.map((one) => ({ ...one, grants: one.grants?.map(apart) }));
}
