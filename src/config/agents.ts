import { agentNamed, DEFAULT_AGENT } from "../agents/registry.js";
import type { AgentSpec } from "../wire/agent-spec.js";
import { DEFAULT_CONFLICT_LIMIT, type Limits } from "../wire/spec.js";
import type { Settings } from "./schema.js";

const MINUTE = 60_000;

export type Agents = {
  agent: AgentSpec;
  reviewer: AgentSpec;
  /** Whether the reviewer can be asked for a verdict. A plain command that nobody set up for it cannot. */
  confirm: boolean;
};

export function agentsOf({ agent: given = {}, review = {} }: Settings): Agents {
  const { kind = DEFAULT_AGENT, command, model, maxTurns, disallowedTools = [] } = given;
  // A command has no model, so a model under `review:` is meant for the default agent.
  const reviewerKind = review.kind ?? (kind === "command" && review.model ? DEFAULT_AGENT : kind);
  const inherited = reviewerKind === kind ? given : {};
  const isAskedFor = Boolean(review.command || review.each || review.every);
  return {
    agent: { kind, command, model, maxTurns, disallowedTools },
    reviewer: {
      kind: reviewerKind,
      command: review.command ?? inherited.command,
      model: review.model ?? inherited.model,
      disallowedTools,
    },
    confirm: agentNamed(reviewerKind).can.includes("giveVerdicts") || isAskedFor,
  };
}

export function limitsOf({ limits = {} }: Settings): Limits {
  return {
    iterations: limits.iterations ?? 50,
    time: limits.time ?? 8 * 60 * MINUTE,
    iterationTime: limits.iterationTime ?? 60 * MINUTE,
    idle: limits.idle ?? 20 * MINUTE,
    cost: limits.cost ?? 50,
    attempts: limits.attempts ?? 3,
    stalls: limits.stalls ?? 3,
    conflicts: limits.conflicts ?? DEFAULT_CONFLICT_LIMIT,
    cooldown: limits.cooldown ?? 0,
    reserve: limits.reserve ?? 0,
    extraUsage: limits.extraUsage,
  };
}

/** Says which model will be asked. */
export function modelNotice({ kind, model }: AgentSpec, env: NodeJS.ProcessEnv): string | undefined {
  const { title, provider, subscriptionModel } = agentNamed(kind);
  if (!provider) return model && `${title} chooses its own model, so ${model} does not apply`;
  if (model) return `model: ${model}`;
  if (subscriptionModel && provider.account(env)?.subscription) return `model: ${subscriptionModel}`;
  return `model: ${title}'s default. Choose another with --model`;
}

/** Says which of the limits this agent cannot be held to. */
export function unenforced({ kind, maxTurns, disallowedTools }: AgentSpec, { reserve }: Limits): string | undefined {
  const { title, can } = agentNamed(kind);
  const others = [
    !can.includes("limitTurns") && maxTurns && "maxTurns",
    !can.includes("disallowTools") && disallowedTools.length && "disallowedTools",
    !can.includes("reportUsageWindows") && reserve && "limits.reserve",
  ];
  const also = others.filter(Boolean).join(", ");
  if (can.includes("reportCost")) return also ? `${also} cannot apply to ${title}` : undefined;
  return `${title} reports no cost, so the cost limit cannot apply${also && `; nor can ${also}`}`;
}
