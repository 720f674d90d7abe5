import type { AgentSpec } from "../wire/agent.js";
import type { Limits } from "../wire/spec.js";
import type { Settings } from "./schema.js";

const MINUTE = 60_000;

export type Agents = {
  agent: AgentSpec;
  reviewer: AgentSpec;
  /** Whether the reviewer can be asked for a verdict. A plain command that nobody set up for it cannot. */
  confirm: boolean;
};

export function agentsOf({ agent: given = {}, review = {} }: Settings): Agents {
  const { kind = "claude", command, model, maxTurns, disallowedTools = [] } = given;
  // A command has no model, so a model under `review:` can only be Claude's.
  const reviewerKind = review.kind ?? (kind === "command" && review.model ? "claude" : kind);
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
    confirm: reviewerKind !== "command" || isAskedFor,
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
    cooldown: limits.cooldown ?? 0,
    reserve: limits.reserve ?? 0,
    extraUsage: limits.extraUsage,
  };
}

/** Says which model will be asked. Claude Code cannot learn the plan from a token, so it takes Max for Pro. */
export function modelNotice({ kind, model }: AgentSpec, isSubscription: boolean): string | undefined {
  if (kind === "command") return model && `a command chooses its own model, so ${model} does not apply`;
  if (model) return `model: ${model}`;
  if (kind === "claude" && isSubscription) {
    return "model: Claude Code's default, which with a token is Sonnet, on a Max plan too. For Opus: --model opus";
  }
  return `model: ${kind === "claude" ? "Claude Code" : "Codex"}'s default. Choose another with --model`;
}

/** Says which of the limits this agent cannot be held to. */
export function unenforced({ kind, maxTurns, disallowedTools }: AgentSpec, { reserve }: Limits): string | undefined {
  if (kind === "claude") return undefined;
  const others = [maxTurns && "maxTurns", disallowedTools.length && "disallowedTools", reserve && "limits.reserve"];
  const also = others.filter(Boolean).join(", ");
  const who = kind === "codex" ? "Codex" : "a command";
  return `${who} reports no cost, so the cost limit cannot apply${also && `; nor can ${also}`}`;
}
