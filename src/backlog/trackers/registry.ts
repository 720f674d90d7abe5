import * as z from "zod";
import { UsageError } from "../../base/errors.js";
import { github } from "./github/index.js";
import { gitlab } from "./gitlab/index.js";
import { jira } from "./jira/index.js";
import { linear } from "./linear/index.js";
import type { Site } from "./site.js";
import type { Tracker } from "./tracker.js";

/** Each key is a value of `tasks`, and the key of that tracker's settings in sandbox.yaml. */
export const TRACKERS = { github, gitlab, linear, jira } satisfies Record<string, Tracker>;

export type TrackerName = keyof typeof TRACKERS;
export const TRACKER_NAMES = Object.keys(TRACKERS).filter((name): name is TrackerName => name in TRACKERS);
export const trackerNameSchema = z.enum(TRACKER_NAMES);

/** An object with a value for each tracker. */
export function byTracker<Value>(valueFor: (name: TrackerName) => Value): Record<TrackerName, Value> {
  const entries = TRACKER_NAMES.map((name) => [name, valueFor(name)]);
  return z.record(trackerNameSchema, z.custom<Value>()).parse(Object.fromEntries(entries));
}

/** The given address, or else that of the public service. */
export function trackerUrl(name: TrackerName, given: string | undefined): string {
  const { usualUrl, title } = TRACKERS[name];
  const url = given ?? usualUrl;
  if (url) return url;
  throw new UsageError(`cannot tell where your ${title} is`, {
    remedy: `Set \`${name}.url\` in sandbox.yaml.`,
  });
}

export function siteOf({ from, url, repository }: { from: TrackerName; url?: string; repository: string }): Site {
  return { url: trackerUrl(from, url), repository };
}
