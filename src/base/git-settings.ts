/** Git's options for a commit that we make where there may be no configured author. */
export const FALLBACK_IDENTITY = ["-c", "user.name=sandbox", "-c", "user.email=sandbox@localhost"];

/** The variables that give git these settings, after the `existing` ones that the environment holds already. */
export function gitConfigEnv(settings: [key: string, value: string][], existing = 0): Record<string, string> {
  const variables = settings.flatMap(([key, value], index) => [
    [`GIT_CONFIG_KEY_${existing + index}`, key],
    [`GIT_CONFIG_VALUE_${existing + index}`, value],
  ]);
  return { ...Object.fromEntries(variables), GIT_CONFIG_COUNT: String(existing + settings.length) };
}
