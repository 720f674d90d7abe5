import type { AgentOptions, AgentResult } from "../wire/agent.js";

/** Whether a real price can be expected. No agent knows what a provider that the user describes charges. */
export function isPriced({ endpoint, model = "" }: AgentOptions, pricedModels?: RegExp): boolean {
  return !endpoint || (endpoint.name !== undefined && (pricedModels?.test(model) ?? true));
}

export type Spent = { cost: number; tokens: { input: number; output: number } };

export function addSpent(sum: Spent | undefined, { cost, tokens }: Spent): Spent {
  return {
    cost: (sum?.cost ?? 0) + cost,
    tokens: { input: (sum?.tokens.input ?? 0) + tokens.input, output: (sum?.tokens.output ?? 0) + tokens.output },
  };
}

/** For a model without a price, a program reports a cost of 0 or invents one. Neither may pass for a cost. */
export function spending(
  spent: Spent | undefined,
  isInvented = false,
): Pick<AgentResult, "cost" | "tokens" | "unpriced"> {
  if (!spent) return {};
  const { cost, tokens } = spent;
  const isUnknown = isInvented || (cost === 0 && tokens.input + tokens.output > 0);
  return isUnknown ? { tokens, unpriced: true } : { cost, tokens };
}
