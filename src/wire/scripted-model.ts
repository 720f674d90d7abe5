import * as z from "zod";

/** Where, in its container, the scripted model finds and leaves its files. */
export const MODEL_FILES = {
  cert: "/srv/cert.pem",
  key: "/srv/key.pem",
  script: "/srv/script.json",
  requests: "/srv/requests.jsonl",
};

/** One reply of the model. */
const stepSchema = z.strictObject({
  text: z.string().optional(),
  /** Runs a command, with whichever tool the agent has for that. */
  bash: z.string().optional(),
  tool: z.strictObject({ name: z.string(), input: z.record(z.string(), z.unknown()) }).optional(),
  /** The answer to a call with a schema. */
  answer: z.unknown().optional(),
  /** Tokens. The agent works out its cost from them. */
  usage: z.strictObject({ input: z.number(), output: z.number() }).default({ input: 1000, output: 50 }),
  /** How much of a subscription's five-hour window is used, from 0 to 1, and the seconds until it resets. */
  window: z.strictObject({ used: z.number(), resetsIn: z.number() }).optional(),
  /** Refuses, because the subscription's limit is reached for this many seconds. */
  limitedFor: z.number().optional(),
  /** Answers as paid extra usage, because the subscription's limit is reached for this many seconds. */
  paidFor: z.number().optional(),
  /** With `final`, the client is told not to try again. With `retryAfter`, it is told how many seconds to wait. */
  error: z
    .strictObject({
      status: z.number(),
      type: z.string(),
      message: z.string(),
      final: z.boolean().optional(),
      retryAfter: z.number().optional(),
    })
    .optional(),
  /** For a refusal: it is given once, and the next step then takes its turn. */
  once: z.boolean().optional(),
  /** Starts a reply, and then goes silent. */
  stall: z.boolean().optional(),
});

const conversationSchema = z.strictObject({
  /** Texts that must all be in the prompt, or in the schema of its answer. */
  when: z.array(z.string()).default([]),
  /** Whether it is for calls that ask for a structured answer, or for those that do not. */
  structured: z.boolean().default(false),
  /** How often it can begin. A retry of its first step begins it again. */
  times: z.number().optional(),
  /** One for each turn. The last repeats. */
  steps: z.array(stepSchema).min(1),
});

export const scriptSchema = z.strictObject({
  /** Tells two plays of the same script apart. */
  id: z.string().optional(),
  /** The only credentials that are accepted. Without any, none is asked for. */
  key: z.union([z.string(), z.array(z.string())]).optional(),
  /** A prompt gets the first that fits. */
  conversations: z.array(conversationSchema),
});

export type Step = z.infer<typeof stepSchema>;
export type Script = z.infer<typeof scriptSchema>;
export type Conversation = z.input<typeof conversationSchema>;
