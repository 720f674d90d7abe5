import * as z from "zod";
import { byTracker, TRACKER_NAMES, TRACKERS, type TrackerName } from "../backlog/trackers/registry.js";
import { GITHUB_ACCESS } from "../egress/github.js";
import { isWildcard, readHost } from "../egress/host.js";
import { describeValue, listOf, text } from "./values.js";

/** What any tracker's section may say. Of `repository`, `project` and `team`, it has the one that it calls its scope. */
export type TrackerSettings = {
  url?: string | undefined;
  repository?: string | undefined;
  project?: string | undefined;
  team?: string | undefined;
  labels?: { include?: string[] | undefined; exclude?: string[] | undefined } | undefined;
  close?: "runner" | "human" | undefined;
};
export type TrackerSections = { [Name in TrackerName]?: TrackerSettings | undefined };

/** Gives one spelling for each address, since approvals and a run's backlog go by it. */
const urlSchema = z.string().transform((given, context) => {
  const refuse = (why: string) => {
    context.addIssue({ code: "custom", message: `expected an address such as https://git.example.com, but ${why}` });
    return z.NEVER;
  };
  const address = given.includes("://") ? given.trim() : `https://${given.trim()}`;
  if (!URL.canParse(address)) return refuse("this is not a URL");
  const { protocol, username, password, hostname, port, pathname, search, hash } = new URL(address);
  if (protocol !== "https:") return refuse("a token is sent only over https");
  if (username || password) return refuse("this one holds a login");
  if (search || hash || !/^[\w/.~-]*$/.test(pathname)) return refuse("this one has more than a plain path");
  const read = readHost(hostname);
  if ("problem" in read) return refuse(read.problem);
  if (isWildcard(read.host)) return refuse("this one is a wildcard");
  return `https://${read.host}${port && `:${port}`}${pathname.replace(/\/+$/, "")}`;
});

function sectionOf(name: TrackerName) {
  const { takesUrl, scope } = TRACKERS[name];
  const scopeSchema = text.pipe(
    z
      .string()
      .regex(scope.pattern, { error: ({ input }) => `expected ${scope.form}, and got ${describeValue(input)}` }),
  );
  const place: Record<string, z.ZodType> = {
    ...(takesUrl && { url: urlSchema.optional() }),
    [scope.key]: scopeSchema.optional(),
  };
  return z.strictObject({
    ...place,
    labels: z
      .strictObject({ include: listOf(text), exclude: listOf(text) })
      .partial()
      .optional(),
    close: z.enum(["runner", "human"]).optional(),
  });
}

/** The agent itself can be given access only to GitHub. */
export const trackerSections = {
  ...byTracker(sectionOf),
  github: z.strictObject({ access: z.enum(GITHUB_ACCESS).optional(), ...sectionOf("github").shape }),
};

export function settingsOf(sections: TrackerSections, name: TrackerName): TrackerSettings {
  return sections[name] ?? {};
}

export function urlToApprove(name: TrackerName, url: string): string {
  return `send your ${TRACKERS[name].title} token to ${url}`;
}

/** A line for each setting that says where a token goes, or which issues it may touch. */
export function trackersToApprove(sections: TrackerSections): string[] {
  return TRACKER_NAMES.flatMap((name) => {
    const { title, scope } = TRACKERS[name];
    const { url, labels, [scope.key]: repository } = settingsOf(sections, name);
    return [
      url && urlToApprove(name, url),
      repository && `use your ${title} token for ${repository}`,
      labels?.include?.length === 0 && `work on every open ${title} issue, whatever its labels`,
    ].filter((line) => typeof line === "string");
  });
}
