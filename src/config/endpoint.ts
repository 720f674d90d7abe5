import type { AgentDescription } from "../agents/description.js";
import { AGENTS, agentNamed } from "../agents/registry.js";
import { UsageError } from "../base/errors.js";
import type { Provider } from "../providers/provider.js";
import { PROVIDERS, providerFor } from "../providers/registry.js";
import type { AgentSpec } from "../wire/agent-spec.js";
import type { Endpoint } from "../wire/endpoint.js";

/** A command has a provider only if the config names one. */
export function providerOf({ kind, provider }: Pick<AgentSpec, "kind" | "provider">): Provider | undefined {
  return provider ? providerFor(provider) : agentNamed(kind).provider;
}

/** Whether this is the provider's own program, which finds its endpoint, its key and a model by itself. */
export function isProvidersOwn(agent: AgentDescription, provider: Provider): boolean {
  return agent.provider === provider && agent.isProvidersOwn === true;
}

/** Gives an agent its endpoint and a model, or refuses the pair. `key` is where the config names the agent. */
export function connectAgent(spec: AgentSpec, key: string, env: NodeJS.ProcessEnv): AgentSpec {
  const agent = agentNamed(spec.kind);
  const provider = providerOf(spec);
  if (!provider || !agent.provider || isProvidersOwn(agent, provider)) return spec;
  const endpoint = endpointFor(agent, provider, env);
  if (!endpoint) throw misfit(agent, provider, key, env);
  const model = spec.model ?? provider.defaultModel;
  if (model) return { ...spec, model, endpoint };
  throw new UsageError(`${key}.model is missing, and ${provider.name} has no default model`, {
    remedy: `Set ${key}.model to a model that the server has.`,
  });
}

function endpointFor(agent: AgentDescription, provider: Provider, env: NodeJS.ProcessEnv): Endpoint | undefined {
  const reached = provider.endpoints(env).filter(({ url }) => !agent.needsHttps || url.startsWith("https:"));
  return reached.find(({ api }) => agent.apis.includes(api));
}

function misfit(agent: AgentDescription, provider: Provider, key: string, env: NodeJS.ProcessEnv): UsageError {
  const offered = provider.endpoints(env).map(({ api }) => api);
  const providers = PROVIDERS.filter((other) => endpointFor(agent, other, {})).map(({ name }) => name);
  const agents = AGENTS.filter((other) => endpointFor(other, provider, env)).map(({ name }) => name);
  return new UsageError(`${key}.provider: ${agent.title} cannot use ${provider.name}`, {
    detail: offered.some((api) => agent.apis.includes(api))
      ? `${agent.title} reaches a model only over https.`
      : `The APIs of ${agent.title} are ${agent.apis.join(", ")}. The provider speaks ${offered.join(", ")}.`,
    remedy: `Set ${key}.provider to one of ${providers.join(", ")}, or ${key}.kind to one of ${agents.join(", ")}.`,
  });
}
