import { TRACKER_NAMES, TRACKERS } from "../../backlog/trackers/registry.js";
import { agentsOf } from "../../config/agents.js";
import { providerOf } from "../../config/endpoint.js";
import type { Config } from "../../config/load.js";
import { settingsOf } from "../../config/tracker-settings.js";
import { PROVIDERS } from "../../providers/registry.js";
import { markerOf } from "./stored-plan.js";

/** A marker for each credential that the plan could read. Of a model's, those that are set here, else the first. */
export function markersFor(config: Config, env: NodeJS.ProcessEnv): Record<string, string> {
  const needed = agentsOf(config).all.flatMap((agent) => providerOf(agent) ?? []);
  const ofModels = [...PROVIDERS, ...needed].flatMap((provider) => {
    const set = provider.variables.filter((name) => env[name]?.trim());
    return set.length === 0 && needed.includes(provider) ? provider.variables.slice(0, 1) : set;
  });
  const ofTrackers = TRACKER_NAMES.flatMap((name) => {
    const url = settingsOf(config, name).url ?? TRACKERS[name].usualUrl;
    return url ? TRACKERS[name].variables(url) : [];
  });
  const names = [...ofModels, ...ofTrackers, ...Object.keys(config.secrets ?? {})];
  return Object.fromEntries(names.map((name) => [name, markerOf(name)]));
}
