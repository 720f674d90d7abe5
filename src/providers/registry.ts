import { UsageError } from "../base/errors.js";
import type { ProviderChoice } from "../wire/endpoint.js";
import { anthropic } from "./anthropic/provider.js";
import { bedrock } from "./bedrock/provider.js";
import { customProvider } from "./custom/provider.js";
import { google } from "./google/provider.js";
import { openai } from "./openai/provider.js";
import { openrouter } from "./openrouter/provider.js";
import type { Provider } from "./provider.js";

export const PROVIDERS = [anthropic, openai, google, openrouter, bedrock];

export function providerFor(choice: ProviderChoice): Provider {
  if (typeof choice !== "string") return customProvider(choice);
  const provider = PROVIDERS.find(({ name }) => name === choice);
  if (!provider) throw new UsageError(`there is no provider ${JSON.stringify(choice)}`);
  return provider;
}

export function isProviderVariable(name: string): boolean {
  return PROVIDERS.some(({ variablePrefixes }) =>
    variablePrefixes.some((prefix) => name.toUpperCase().startsWith(prefix)),
  );
}

/** The environment without any subscription's token, in whichever variable it is. */
export function withoutSubscriptions(env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  const tokens = PROVIDERS.flatMap(({ subscription }) => subscription ?? []);
  const isToken = (name: string, value = "") =>
    tokens.some(({ variable, prefix }) => name === variable || value.trim().startsWith(prefix));
  return Object.fromEntries(Object.entries(env).filter(([name, value]) => !isToken(name, value)));
}
