import { isDeepStrictEqual } from "node:util";
import { isPriced } from "../agents/cost.js";
import { type AgentKind, agentNamed, DEFAULT_AGENT } from "../agents/registry.js";
import type { AgentSpec } from "../wire/agent-spec.js";
import type { ProviderChoice } from "../wire/endpoint.js";
import { DEFAULT_CONFLICT_LIMIT, type Limits } from "../wire/spec.js";
import { connectAgent } from "./endpoint.js";
import type { Settings } from "./schema.js";

const MINUTE = 60_000;

export type Agents = {
  agent: AgentSpec;
  reviewer: AgentSpec;
  fallback?: AgentSpec;
  escalate?: string;
  /** Every agent that a run may start. The image gets their layers, and the proxy their providers. */
  all: AgentSpec[];
  /** Whether the reviewer can be asked for a verdict. A plain command that nobody set up for it cannot. */
  confirm: boolean;
};

type Choice = { kind?: AgentKind; command?: string; model?: string; provider?: ProviderChoice };

/** Refuses an agent and a provider that do not fit. Only the endpoints depend on `env`, which may name a region. */
export function agentsOf({ agent: given = {}, review = {} }: Settings, env: NodeJS.ProcessEnv = {}): Agents {
  const { kind = DEFAULT_AGENT, maxTurns, disallowedTools = [] } = given;
  const resolve = (key: string, choice: Choice) =>
    connectAgent({ ...choiceOver(given, choice), disallowedTools }, key, env);
  const agent = { ...resolve("agent", {}), maxTurns };
  // A command has no model, so a model under `review:` is meant for the default agent.
  const reviewerKind = review.kind ?? (kind === "command" && review.model ? DEFAULT_AGENT : kind);
  const reviewer = resolve("review", { ...review, kind: reviewerKind });
  const isAskedFor = Boolean(review.command || review.each || review.every);
  const confirm = agentNamed(reviewerKind).can.includes("giveVerdicts") || isAskedFor;
  // A command has no model, and no usage limit that we could see.
  if (kind === "command") return { agent, reviewer, all: [agent, reviewer], confirm };
  const fallback = given.fallback && { ...resolve("agent.fallback", given.fallback), maxTurns };
  const all = [agent, reviewer, ...(fallback ? [fallback] : [])];
  return { agent, reviewer, fallback, escalate: given.escalate, all, confirm };
}

/** One choice over another. A command and a provider belong to their kind of agent, and a model to its provider too. */
export function choiceOver(under: Choice, over: Choice): Choice & { kind: AgentKind } {
  const { kind = under.kind ?? DEFAULT_AGENT } = over;
  const inherited = kind === (under.kind ?? DEFAULT_AGENT) ? under : {};
  const model = over.model ?? (isSameAgent(under, over) ? under.model : undefined);
  return { kind, command: over.command ?? inherited.command, model, provider: over.provider ?? inherited.provider };
}

/** Whether `over` leaves the kind and the provider as they are. */
export function isSameAgent(
  { kind = DEFAULT_AGENT, provider = agentNamed(kind).provider?.name }: Choice,
  over: Choice,
): boolean {
  return (over.kind ?? kind) === kind && isDeepStrictEqual(over.provider ?? provider, provider);
}

export function limitsOf({ limits = {} }: Settings): Limits {
  return {
    iterations: limits.iterations ?? 50,
    time: limits.time ?? 8 * 60 * MINUTE,
    iterationTime: limits.iterationTime ?? 60 * MINUTE,
    idle: limits.idle ?? 20 * MINUTE,
    cost: limits.cost ?? 50,
    tokens: limits.tokens,
    attempts: limits.attempts ?? 3,
    stalls: limits.stalls ?? 3,
    conflicts: limits.conflicts ?? DEFAULT_CONFLICT_LIMIT,
    cooldown: limits.cooldown ?? 0,
    reserve: limits.reserve ?? 0,
    extraUsage: limits.extraUsage,
  };
}

/** Says which model will be asked. */
export function modelNotice({ kind, model, endpoint }: AgentSpec, env: NodeJS.ProcessEnv): string | undefined {
  const { title, provider, subscriptionModel } = agentNamed(kind);
  if (!provider) return model && `${title} chooses its own model, so ${model} does not apply`;
  if (model) return `model: ${model}`;
  if (subscriptionModel && !endpoint && provider.account(env)?.subscription) return `model: ${subscriptionModel}`;
  return `model: ${title}'s default. Choose another with --model`;
}

/** Says which of the limits this agent cannot be held to. */
export function unenforced(agent: AgentSpec, { reserve, tokens }: Limits): string | undefined {
  const { title, can, provider, pricedModels } = agentNamed(agent.kind);
  const others = [
    !can.includes("limitTurns") && agent.maxTurns && "maxTurns",
    !can.includes("disallowTools") && agent.disallowedTools.length && "disallowedTools",
    (!can.includes("reportUsageWindows") || agent.endpoint) && reserve && "limits.reserve",
    !provider && tokens && "limits.tokens",
  ];
  const also = others.filter(Boolean).join(", ");
  if (can.includes("reportCost") && isPriced(agent, pricedModels))
    return also ? `${also} cannot apply to ${title}` : undefined;
  const why = can.includes("reportCost") ? "does not know this model's price" : "reports no cost";
  const offer = provider && !tokens ? ". In place of limits.cost, set limits.tokens" : "";
  return `${title} ${why}, so the cost limit cannot apply${also && `; nor can ${also}`}${offer}`;
}
