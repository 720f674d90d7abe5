import type { TrackerClient } from "../backlog/trackers/client.js";
import { siteOf, TRACKERS } from "../backlog/trackers/registry.js";
import { UsageError } from "../base/errors.js";
import { withTracker } from "../config/backlog-tracker.js";
import type { Config } from "../config/load.js";
import { settingsOf, urlToApprove } from "../config/tracker-settings.js";
import { caFiles } from "../config/trust.js";
import { readCas } from "../config/walls/certificates.js";
import type { Repository } from "../git/repository.js";
import type { TrackerRef, TrackerSource } from "../wire/spec.js";
import { unapproved } from "./store/approvals.js";

// `up` asks for approvals. The other commands that use a tracker's token go by those that were given.

export type TrackerAccess = {
  repository: Repository | undefined;
  config: Config;
  env: NodeJS.ProcessEnv;
  signal?: AbortSignal;
};

/** Talks to a tracker from this machine, if the user has chosen or approved its address. */
export async function withApprovedTracker<T>(
  access: TrackerAccess,
  tracker: TrackerRef & Partial<Pick<TrackerSource, "labels">>,
  work: (client: TrackerClient) => Promise<T>,
): Promise<T> {
  await requireApprovedUrl(access, tracker);
  const { env, signal } = access;
  const source = { labels: { include: [], exclude: [] }, ...tracker };
  return withTracker(source, { env, signal, cas: await approvedCas(access) }, work);
}

/** Even the public service needs approval if the user's own file names another, whose token this then is. */
export async function requireApprovedUrl({ repository, config }: TrackerAccess, tracker: TrackerRef): Promise<void> {
  const { url } = siteOf(tracker);
  if (url === (settingsOf(config.user, tracker.from).url ?? TRACKERS[tracker.from].usualUrl)) return;
  const line = urlToApprove(tracker.from, url);
  if (repository && (await unapproved(repository, [line])).length === 0) return;
  throw new UsageError(`sandbox.yaml needs your approval to ${line}`, {
    remedy: `Approve it with \`sandbox up --no-loop\`, or set \`${tracker.from}.url\` in your own config file.`,
  });
}

/** A CA that the user has not approved must not vouch for a server that gets their token. */
export async function approvedCas({ repository, config, env }: TrackerAccess): Promise<string[]> {
  const paths = [...(config.user.network?.ca ?? [])];
  for (const { path, line } of repository ? await caFiles(repository, config.project) : []) {
    if (repository && (await unapproved(repository, [line])).length === 0) paths.push(path);
  }
  return (await readCas(paths, env)).cas;
}
