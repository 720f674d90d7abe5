import { TRACKERS } from "../backlog/trackers/registry.js";
import type { Route, TrackerClient } from "../backlog/trackers/tracker.js";
import { UsageError } from "../base/errors.js";
import { hostProxy } from "../base/host-proxy.js";
import { remoteUrls } from "../git/git-config.js";
import type { Repository } from "../git/repository.js";
import { TRACKER_HOSTS, type TrackerName, type TrackerSource, trackerNameSchema } from "../wire/spec.js";
import type { Settings } from "./schema.js";

/** What `tasks` names. Files without a path are looked for under the usual names. */
export type BacklogChoice =
  { from: "files"; path?: string } | { from: "tracker"; name: TrackerName } | { from: "none" };

export function parseTasks(tasks: string | undefined): BacklogChoice {
  const name = trackerNameSchema.safeParse(tasks).data;
  if (name) return { from: "tracker", name };
  return tasks === "none" ? { from: "none" } : { from: "files", path: tasks };
}

/** The project's repository on a tracker: the one in the settings, or else that of a git remote. */
export async function findTrackerRepository(
  name: TrackerName,
  repository: Repository | undefined,
  settings: Settings,
  env: NodeJS.ProcessEnv,
): Promise<string> {
  const { parseRemote, title } = TRACKERS[name];
  const found =
    settings[name]?.repository ?? (repository && (await remoteUrls(repository, env)).map(parseRemote).find(Boolean));
  if (found) return found;
  throw new UsageError(`cannot tell which ${title} repository this is`, {
    remedy: `Add a remote on ${TRACKER_HOSTS[name]}, or set \`${name}.repository: owner/name\` in sandbox.yaml.`,
  });
}

export async function trackerSource(
  from: TrackerName,
  repository: Repository | undefined,
  settings: Settings,
  env: NodeJS.ProcessEnv,
): Promise<TrackerSource> {
  const { labels: { include = ["afk"], exclude = ["hitl"] } = {}, close = "runner" } = settings[from] ?? {};
  const name = await findTrackerRepository(from, repository, settings, env);
  return { from, repository: name, labels: { include, exclude }, close };
}

/** Talks to a tracker from this machine. */
export async function withTracker<T>(
  source: Omit<TrackerSource, "close">,
  { env, cas, signal }: { env: NodeJS.ProcessEnv; cas: string[]; signal?: AbortSignal },
  work: (client: TrackerClient) => Promise<T>,
): Promise<T> {
  const client = await TRACKERS[source.from].connect(source, { ...(await hostRoute(source.from, env, cas)), signal });
  try {
    return await work(client);
  } finally {
    await client.dispose();
  }
}

/** The way from this machine to a tracker: with the user's token, and through their proxy. */
export async function hostRoute(name: TrackerName, env: NodeJS.ProcessEnv, ca: string[]): Promise<Route> {
  const { findToken, title, tokenRemedy } = TRACKERS[name];
  const token = await findToken(env);
  if (!token) throw new UsageError(`there is no ${title} token`, { remedy: tokenRemedy });
  const { http, https: uri = http, no: noProxy } = hostProxy(env) ?? {};
  return { token, ca, proxy: uri ? { uri: uri.includes("://") ? uri : `http://${uri}`, noProxy } : undefined };
}
