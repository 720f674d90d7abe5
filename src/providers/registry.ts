import { anthropic } from "./anthropic/provider.js";
import { openai } from "./openai/provider.js";

export const PROVIDERS = [anthropic, openai];

export function isProviderVariable(name: string): boolean {
  return PROVIDERS.some(({ variablePrefixes }) =>
    variablePrefixes.some((prefix) => name.toUpperCase().startsWith(prefix)),
  );
}
