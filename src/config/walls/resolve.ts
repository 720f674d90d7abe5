import type { AgentKind } from "../../agents/registry.js";
import type { HostProxy } from "../../base/host-proxy.js";
import { hostProxy } from "../../base/host-proxy.js";
import type { Progress } from "../../base/progress.js";
import { covers } from "../../egress/host.js";
import { describeGrant, type EgressPolicy, type Grant, grantOf } from "../../egress/policy.js";
import { parseRule } from "../../egress/rule.js";
import type { CredentialTest } from "../../wire/credential-test.js";
import type { TrackerRef } from "../../wire/spec.js";
import { hostAndPort, type Webhook } from "../../wire/webhooks.js";
import { readCas } from "./certificates.js";
import { type GitHubInput, repositoryParts, SSH_TO_HTTPS } from "./github.js";
import { modelParts } from "./models.js";
import { type NotifyEntry, resolveWebhooks } from "./notify.js";
import { npmPart } from "./npm.js";
import { parentOf } from "./parent.js";
import type { WallsContribution } from "./part.js";
import { PROXY_ENV } from "./proxy-env.js";
import type { NetworkConfig, SecretsConfig } from "./schema.js";
import { secretParts } from "./secrets.js";

export type WallsInput = {
  /** Its `ca` holds absolute, checked paths. */
  network?: NetworkConfig | undefined;
  secrets?: SecretsConfig | undefined;
  notify?: NotifyEntry[] | undefined;
  github?: GitHubInput;
  tracker?: TrackerRef;
  agents: AgentKind[];
  /** The layers' package hosts, as rules. */
  layerHosts: string[];
  /** Whether a missing credential is an error, or only a warning. */
  needCredential: boolean;
  env: NodeJS.ProcessEnv;
};

export type Walls = {
  /** Holds the real credentials. */
  policy: EgressPolicy;
  /** Their URLs are credentials too, and only for the runner. */
  webhooks: Webhook[];
  /** For display. */
  rules: string[];
  agentEnv: Record<string, string>;
  gitConfig: [key: string, value: string][];
  /** Further CAs to trust, as PEM. */
  cas: string[];
  build: { cas: string[]; npmRegistry?: string; proxy?: HostProxy };
  uplink?: string;
  notices: Progress[];
  proofs: CredentialTest[];
};

/** Gathers all that the walls let through, from the config and the host's environment. */
export async function resolveWalls(input: WallsInput): Promise<Walls> {
  const { network = {}, secrets = {}, env, needCredential } = input;
  const models = modelParts(input.agents, env, needCredential);
  const { webhooks, ...notify } = resolveWebhooks(input.notify ?? [], env, needCredential);
  const places = webhooks.map(({ url }) => hostAndPort(new URL(url)));
  const proxy = hostProxy(env);
  const parent = parentOf(proxy);
  const [repositories, npm, { cas, notices }] = await Promise.all([
    repositoryParts(input, env, needCredential),
    npmPart(env),
    readCas(network.ca ?? [], env),
  ]);
  if (parent) notices.push({ type: "info", text: `the proxy goes through ${parent.host}:${parent.port}` });

  const defaults = [...(npm.grants ?? []), ...input.layerHosts.map((text) => grantOf(parseRule(text)))];
  const parts: WallsContribution[] = [
    ...models,
    ...repositories,
    ...secretParts(secrets, env, needCredential),
    notify,
    { ...npm, grants: [] },
    keptDefaults(defaults, network),
    { grants: network.allow?.map((rule) => grantOf(rule)), env: PROXY_ENV, notices },
  ];
  const grants = parts.flatMap((part) => part.grants ?? []);
  const inspect = network.inspect === true ? "all" : network.inspect || [];

  return {
    policy: { grants, inspect, cas, ...(parent && { parent }), ...(places.length > 0 && { webhooks: places }) },
    webhooks,
    rules: [...new Set(grants.flatMap(describeGrant))],
    agentEnv: Object.assign({}, ...parts.map((part) => part.env)),
    gitConfig: SSH_TO_HTTPS,
    cas,
    build: { cas, ...(npm.registry && { npmRegistry: npm.registry }), ...(proxy && { proxy }) },
    ...(network.uplink && { uplink: network.uplink }),
    notices: parts.flatMap((part) => part.notices ?? []),
    proofs: parts.flatMap((part) => part.proofs ?? []),
  };
}

function keptDefaults(defaults: Grant[], { defaults: isWanted = true, remove = [] }: NetworkConfig): WallsContribution {
  const idle = remove.filter((host) => !defaults.some((grant) => covers(host, grant.host)));
  return {
    grants: defaults.filter((grant) => isWanted && !remove.some((host) => covers(host, grant.host))),
    notices: idle.map((host) => ({ type: "warning", text: `network.remove: ${host} is not among the defaults` })),
  };
}
