import { openTracker, type TrackerClient } from "../backlog/trackers/client.js";
import { TRACKERS, type TrackerName, trackerNameSchema, trackerUrl } from "../backlog/trackers/registry.js";
import { parseRemote } from "../backlog/trackers/remote.js";
import type { Route } from "../backlog/trackers/site.js";
import { UsageError } from "../base/errors.js";
import { hostProxy } from "../base/host-proxy.js";
import { remoteUrls } from "../git/git-config.js";
import type { Repository } from "../git/repository.js";
import type { TrackerRef, TrackerSource } from "../wire/spec.js";
import type { Settings } from "./schema.js";
import { settingsOf } from "./tracker-settings.js";
import { credentialFrom } from "./walls/contribution.js";

/** What `tasks` names. Files without a path are looked for under the usual names. */
export type BacklogChoice =
  { from: "files"; path?: string } | { from: "tracker"; name: TrackerName } | { from: "none" };

export function parseTasks(tasks: string | undefined): BacklogChoice {
  const name = trackerNameSchema.safeParse(tasks).data;
  if (name) return { from: "tracker", name };
  return tasks === "none" ? { from: "none" } : { from: "files", path: tasks };
}

/** The project's place on a tracker: the one in the settings, or else that of a git remote. */
export async function findTracker(
  name: TrackerName,
  repository: Repository | undefined,
  settings: Settings,
  env: NodeJS.ProcessEnv,
): Promise<TrackerRef> {
  const tracker = TRACKERS[name];
  const { title, scope, connectPulls } = tracker;
  const own = settingsOf(settings, name);
  const url = trackerUrl(name, own.url);
  const remotes = async () => (repository ? await remoteUrls(repository, env) : []);
  const found = own[scope.key] ?? (await remotes()).map((remote) => parseRemote(tracker, url, remote)).find(Boolean);
  if (found) return trackerRef(name, url, found);
  const setting = `\`${name}.${scope.key}: ${scope.form}\` in sandbox.yaml.`;
  const remedy = connectPulls
    ? `Add a remote on ${new URL(url).host}, or set ${setting} For a server of your own, set \`${name}.url\`.`
    : `Set ${setting}`;
  throw new UsageError(`cannot tell which ${title} ${scope.key} this is`, { remedy });
}

/** The public service's address is left out, so that one backlog is always written in one way. */
export function trackerRef(from: TrackerName, url: string, repository: string): TrackerRef {
  return { from, repository, ...(url !== TRACKERS[from].usualUrl && { url }) };
}

export async function trackerSource(
  from: TrackerName,
  repository: Repository | undefined,
  settings: Settings,
  env: NodeJS.ProcessEnv,
): Promise<TrackerSource> {
  const { labels: { include = ["afk"], exclude = ["hitl"] } = {}, close = "runner" } = settingsOf(settings, from);
  return { ...(await findTracker(from, repository, settings, env)), labels: { include, exclude }, close };
}

/** Talks to a tracker from this machine. The caller has made sure that its address is approved. */
export async function withTracker<T>(
  source: Omit<TrackerSource, "close">,
  { env, cas, signal }: { env: NodeJS.ProcessEnv; cas: string[]; signal?: AbortSignal },
  work: (client: TrackerClient) => Promise<T>,
): Promise<T> {
  const client = await openTracker(source, { ...(await hostRoute(source, env, cas)), signal });
  try {
    return await work(client);
  } finally {
    await client.dispose();
  }
}

/** The user's token for a tracker, if there is one. It is checked to fit in a header. */
export async function trackerToken({ from, url }: TrackerRef, env: NodeJS.ProcessEnv): Promise<string | undefined> {
  const token = await TRACKERS[from].findToken(env, trackerUrl(from, url));
  return token && credentialFrom(`the ${TRACKERS[from].title} token`, "Authorization", token).value;
}

/** The way from this machine to a tracker: with the user's token, and through their proxy. */
export async function hostRoute(tracker: TrackerRef, env: NodeJS.ProcessEnv, ca: string[]): Promise<Route> {
  const { title, tokenRemedy } = TRACKERS[tracker.from];
  const token = await trackerToken(tracker, env);
  if (!token) {
    throw new UsageError(`there is no ${title} token`, { remedy: tokenRemedy(trackerUrl(tracker.from, tracker.url)) });
  }
  const { http, https: uri = http, no: noProxy } = hostProxy(env) ?? {};
  return { token, ca, proxy: uri ? { uri: uri.includes("://") ? uri : `http://${uri}`, noProxy } : undefined };
}
