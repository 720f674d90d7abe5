import * as z from "zod";

/** What the agent holds where a credential would be. */
export const PLACEHOLDER = "held-by-the-sandbox-proxy";

/** The APIs that any endpoint can be said to speak. `openai` is Chat Completions, which most servers offer. */
export const commonApiSchema = z.enum(["anthropic", "openai", "openai-responses", "google"]);
export type CommonApi = z.infer<typeof commonApiSchema>;

const apiSchema = z.enum([...commonApiSchema.options, "bedrock"]);
export type Api = z.infer<typeof apiSchema>;

/** A provider that the user describes. `url` is the base as that API's own client takes it, as the sandbox reaches it. */
export const customProviderSchema = z.object({ url: z.url(), api: commonApiSchema, keyFrom: z.string().optional() });
export type CustomProvider = z.infer<typeof customProviderSchema>;

/** A provider's name, or its description. */
export const providerChoiceSchema = z.union([z.string(), customProviderSchema]);
export type ProviderChoice = z.infer<typeof providerChoiceSchema>;

/** Where an agent sends its requests. `name` is that of a named provider, whose models and prices agents may know. */
export const endpointSchema = z.object({
  name: z.string().optional(),
  api: apiSchema,
  url: z.url(),
  region: z.string().optional(),
});
export type Endpoint = z.infer<typeof endpointSchema>;
