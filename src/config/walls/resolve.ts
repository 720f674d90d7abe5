import * as z from "zod";
import { hostProxy } from "../../base/host-proxy.js";
import { assetTable } from "../../base/tables.js";
import { coversHost } from "../../egress/host.js";
import { describeGrant, type EgressPolicy, type Grant, grantOf } from "../../egress/policy.js";
import { parseRule } from "../../egress/rule.js";
import type { ModelUser } from "../../wire/agent-spec.js";
import type { PullTarget } from "../../wire/pull-request.js";
import type { TrackerRef } from "../../wire/spec.js";
import { hostAndPort } from "../../wire/webhooks.js";
import { readCas } from "./certificates.js";
import { secretContributions, type WallsContribution } from "./contribution.js";
import { type GitHubInput, pullContribution, repositoryContributions, sshToHttps } from "./github.js";
import { modelContributions } from "./models.js";
import { type NotifyEntry, resolveWebhooks } from "./notify.js";
import { npmContribution } from "./npm.js";
import { parentOf } from "./parent.js";
import type { NetworkConfig, SecretsConfig } from "./schema.js";

const proxyEnv = assetTable("proxy-env", z.record(z.string(), z.string()));

export type WallsInput = {
  /** Its `ca` holds absolute, checked paths. */
  network?: NetworkConfig | undefined;
  secrets?: SecretsConfig | undefined;
  notify?: NotifyEntry[] | undefined;
  github?: GitHubInput;
  tracker?: TrackerRef;
  pull?: PullTarget | undefined;
  agents: ModelUser[];
  /** The layers' package hosts, as rules. */
  layerHosts: string[];
  npmRegistry: string | undefined;
  /** Whether a missing credential is an error, or only a warning. */
  needCredential: boolean;
  env: NodeJS.ProcessEnv;
};

export type Walls = Awaited<ReturnType<typeof resolveWalls>>;

/** Gathers all that the walls let through, from the config and the host's environment. */
export async function resolveWalls(input: WallsInput) {
  const { network = {}, secrets = {}, env, needCredential } = input;
  const models = modelContributions(input.agents, env, needCredential);
  const { webhooks, ...notify } = resolveWebhooks(input.notify ?? [], env, needCredential);
  const webhookHosts = webhooks.map(({ url }) => hostAndPort(new URL(url)));
  const proxy = hostProxy(env);
  const parent = parentOf(proxy);
  const npm = npmContribution(input.npmRegistry);
  const [repositories, pull, { cas, notices }] = await Promise.all([
    repositoryContributions(input, env, needCredential),
    pullContribution(input.pull, env, needCredential),
    readCas(network.ca ?? [], env),
  ]);
  if (parent) notices.push({ type: "info", text: `the proxy goes through ${parent.host}:${parent.port}` });

  const defaults = [...(npm.grants ?? []), ...input.layerHosts.map((text) => grantOf(parseRule(text)))];
  const contributions: WallsContribution[] = [
    ...models,
    ...repositories,
    pull,
    ...secretContributions(secrets, env, needCredential),
    notify,
    { ...npm, grants: [] },
    keptDefaults(defaults, network),
    { grants: network.allow?.map((rule) => grantOf(rule)), env: proxyEnv(), notices },
  ];
  const grants = contributions.flatMap((one) => one.grants ?? []);
  const inspect = network.inspect === true ? "all" : network.inspect || [];
  const policy: EgressPolicy = {
    grants,
    inspect,
    cas,
    ...(parent && { parent }),
    ...(webhookHosts.length > 0 && { webhooks: webhookHosts }),
  };
  const agentEnv: Record<string, string> = Object.assign({}, ...contributions.map((one) => one.env));
  return {
    /** Holds the real credentials. */
    policy,
    /** Their URLs are credentials too, and only for the runner. */
    webhooks,
    /** For display. */
    rules: [...new Set(grants.flatMap(describeGrant))],
    agentEnv,
    gitConfig: sshToHttps(input),
    /** Further CAs to trust, as PEM. */
    cas,
    build: { cas, ...(npm.registry && { npmRegistry: npm.registry }), ...(proxy && { proxy }) },
    ...(network.uplink && { uplink: network.uplink }),
    notices: contributions.flatMap((one) => one.notices ?? []),
    credentialTests: contributions.flatMap((one) => one.credentialTests ?? []),
  };
}

function keptDefaults(defaults: Grant[], { defaults: isWanted = true, remove = [] }: NetworkConfig): WallsContribution {
  const idle = remove.filter((host) => !defaults.some((grant) => coversHost(host, grant.host)));
  return {
    grants: defaults.filter((grant) => isWanted && !remove.some((host) => coversHost(host, grant.host))),
    notices: idle.map((host) => ({ type: "warning", text: `network.remove: ${host} is not among the defaults` })),
  };
}
