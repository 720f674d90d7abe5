import { byTracker } from "../backlog/trackers/registry.js";
import { choiceOver, isSameAgent } from "./agents.js";
import type { Settings } from "./schema.js";
import { settingsOf, type TrackerSettings } from "./tracker-settings.js";

/** The project's settings over the user's: a value replaces, and lists add up. */
export function mergeSettings(user: Settings, project: Settings): Settings {
  return {
    ...user,
    ...project,
    layers: union(user.layers, project.layers),
    packages: union(user.packages, project.packages),
    versions: { ...user.versions, ...project.versions },
    carry: union(user.carry, project.carry),
    protect: union(user.protect, project.protect),
    completion: union(user.completion, project.completion),
    setup: joined(user.setup, project.setup),
    checks: joined(user.checks, project.checks),
    notify: joined(user.notify, project.notify),
    resources: { ...user.resources, ...project.resources },
    env: { ...user.env, ...project.env },
    secrets: { ...user.secrets, ...project.secrets },
    limits: { ...user.limits, ...project.limits },
    watch: { ...user.watch, ...project.watch },
    pr: { ...user.pr, ...project.pr },
    network: mergeNetwork(user.network, project.network),
    ...byTracker((name) => mergeTracker(settingsOf(user, name), settingsOf(project, name))),
    agent: {
      ...mergeAgent(user.agent, project.agent),
      maxTurns: turnsOf(project) ?? turnsOf(user),
      // What the user keeps out, a project cannot ask for.
      extensions: user.agent?.extensions === false ? false : project.agent?.extensions,
      disallowedTools: union(user.agent?.disallowedTools, project.agent?.disallowedTools),
    },
    review: mergeAgent(user.review, project.review),
  };
}

/** Undefined where neither file has the list, since an empty one turns a default off. */
function joined<T>(first: T[] | undefined, second: T[] | undefined): T[] | undefined {
  return first || second ? [...(first ?? []), ...(second ?? [])] : undefined;
}

function union<T>(first: T[] | undefined, second: T[] | undefined): T[] | undefined {
  const all = joined(first, second);
  return all && [...new Set(all)];
}

function mergeTracker(user: TrackerSettings, project: TrackerSettings): TrackerSettings {
  const labels = {
    include: union(user.labels?.include, project.labels?.include),
    exclude: union(user.labels?.exclude, project.labels?.exclude),
  };
  return { ...user, ...project, labels };
}

function turnsOf({ agent, limits }: Settings): number | undefined {
  return agent?.maxTurns ?? limits?.turns;
}

type Agent = Settings["agent"] & Settings["review"];

/** The kind stays unset where neither file names it, since a reviewer's then follows the worker's. */
function mergeAgent(user: Agent = {}, project: Agent = {}): Agent {
  // The user's other models are for their own agent and provider, as their model is.
  const dropped = !isSameAgent(user, project) && {
    escalate: undefined,
    fallback: user.fallback?.kind && user.fallback,
  };
  return { ...user, ...dropped, ...project, ...choiceOver(user, project), kind: project.kind ?? user.kind };
}

/** What the user has narrowed, a project cannot widen again: that would need no approval. */
function mergeNetwork(user: Settings["network"] = {}, project: Settings["network"] = {}): Settings["network"] {
  const inspects = [user.inspect, project.inspect];
  return {
    ...user,
    ...project,
    allow: joined(user.allow, project.allow),
    remove: union(user.remove, project.remove),
    ca: union(user.ca, project.ca),
    defaults: user.defaults !== false && project.defaults !== false,
    inspect: inspects.includes(true) || inspects.flatMap((hosts) => (Array.isArray(hosts) ? hosts : [])),
  };
}
