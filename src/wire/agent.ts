import * as z from "zod";
import { endpointSchema, providerChoiceSchema } from "./endpoint.js";

/** What an adapter is told about its agent. */
export const agentOptionsSchema = z.object({
  /** For the kind `command`: a shell line. */
  command: z.string().optional(),
  model: z.string().optional(),
  /** As the config names it. Without one, the agent uses its usual provider. */
  provider: providerChoiceSchema.optional(),
  /** Unset for a command, and for a provider's own program with that provider. */
  endpoint: endpointSchema.optional(),
  maxTurns: z.number().optional(),
  disallowedTools: z.array(z.string()),
});
export type AgentOptions = z.infer<typeof agentOptionsSchema>;

/** Comes before the schema in the prompt of a program that has no flag for one. */
export const ANSWER_REQUEST = "Your last message must be nothing but JSON that fits this JSON Schema: ";

/** How an agent process ended, by what the loop should do about it. */
export const agentEndSchema = z.discriminatedUnion("how", [
  /** It answered. */
  z.object({ how: z.literal("answered") }),
  /** It was cut off by its turn or cost cap. Its work so far may be sound. */
  z.object({
    how: z.literal("capped"),
    why: z.string(),
    /** Set where it has spent what it was given of the run's cost or tokens: the number of calls that shared those. */
    shares: z.number().optional(),
  }),
  /** It failed in a way that may be this task's fault. */
  z.object({ how: z.literal("crashed"), why: z.string() }),
  /** Overload or a network error: try again later. */
  z.object({ how: z.literal("unavailable"), why: z.string() }),
  /** The subscription's usage limit. `resetsAt` is in milliseconds since the epoch. */
  z.object({ how: z.literal("limited"), why: z.string(), resetsAt: z.number().optional() }),
  /** The credential or its account was refused. An adapter gives no `remedy` if renewing the credential will do. */
  z.object({ how: z.literal("unauthorized"), why: z.string(), remedy: z.string().optional() }),
  /** No task can succeed like this: an unknown model, a missing program. */
  z.object({ how: z.literal("misconfigured"), why: z.string(), remedy: z.string().optional() }),
  /** The runner ended it, because the run was stopped or interrupted. */
  z.object({ how: z.literal("interrupted"), why: z.string() }),
]);
export type AgentEnd = z.infer<typeof agentEndSchema>;

/** One of the subscription's usage windows. `used` is between 0 and 1; `resetsAt` in milliseconds since the epoch. */
export const usageWindowSchema = z.object({ name: z.string(), used: z.number(), resetsAt: z.number() });
export type UsageWindow = z.infer<typeof usageWindowSchema>;

const tokensSchema = z.object({ input: z.number(), output: z.number() });

/** A conversation that the agent program has saved, with all that the program has reported as spent in it. */
export const sessionSchema = z.object({ id: z.uuid(), cost: z.number().optional(), tokens: tokensSchema.optional() });
export type Session = z.infer<typeof sessionSchema>;

/** The subscription's limit is reached, and requests are answered as paid extra usage. */
const extraUsageSchema = z.object({ resetsAt: z.number().optional() });
export type ExtraUsage = z.infer<typeof extraUsageSchema>;

export const EXTRA_USAGE_REFUSED = "the subscription's limit is reached, and more would be paid extra usage";

export const agentResultSchema = z.object({
  end: agentEndSchema,
  /** The agent's own last message: never a tool's output, a subagent's words or the CLI's. */
  message: z.string(),
  /** The answer to a call with a schema. Not validated yet. */
  structured: z.unknown().optional(),
  /** In US dollars, where the agent reports one. */
  cost: z.number().optional(),
  /** Set where a cost was expected, and the agent turned out to know no price for its model. */
  unpriced: z.boolean().optional(),
  tokens: tokensSchema.optional(),
  /** The model that the task asked for, if the provider would not serve it. */
  refusedModel: z.string().optional(),
  windows: z.array(usageWindowSchema).optional(),
  /** Set where the work was cut by a usage limit or an outage, and can go on in this session. */
  session: sessionSchema.optional(),
  /** Set where the config does not allow paying, so that the next call waits even if this one has answered. */
  extraUsage: extraUsageSchema.optional(),
});
export type AgentResult = z.infer<typeof agentResultSchema>;

/** What an agent is seen doing while it runs. */
export type AgentActivity =
  | { type: "agent.text"; text: string }
  | { type: "agent.tool"; tool: string; summary: string }
  | { type: "agent.retry"; why: string };
