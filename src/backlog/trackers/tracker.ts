import type { Grant } from "../../egress/policy.js";
import type { IssueApi } from "./issue-api.js";
import type { PullRequests } from "./pull-requests.js";
import type { Route, Site } from "./site.js";

/** A hosted service that holds a backlog. Every program loads these descriptions, so they import no client. */
export interface Tracker {
  /** Its name in messages and prompts. */
  title: string;
  /** The address of the public service. Without one, the settings have to give a `url`. */
  usualUrl?: string;
  /** Whether the settings may give a `url`. */
  takesUrl: boolean;
  /** The setting that says whose issues these are. `form` shows a value that fits the `pattern`. */
  scope: { key: "repository" | "project" | "team"; pattern: RegExp; form: string };
  /** The variables that make up the token. A Compose project reads these. */
  variables(url: string): string[];
  /** `findToken` reads these too, where those are not set. */
  otherVariables?: string[];
  /** Finds the user's token on this machine. `tokenRemedy` says what to do without a valid one. */
  findToken(env: NodeJS.ProcessEnv, url: string): Promise<string | undefined>;
  tokenRemedy(url: string): string;
  /** The routes that the runner needs, with the credential that the proxy adds to them. */
  grants(site: Site, token: string): Grant[];
  /** The line of a commit message that closes an issue once the commit is merged. */
  closingTrailer(id: string): string;
  /** Tells the user how to remove the claims of this holder by hand. */
  claimsRemedy(site: Site, holder: string): string;
  /** Loads the calls on issues. The HTTP client is slow to load, and most backlogs are files. */
  loadIssueApi(): Promise<(site: Site, route: Route) => IssueApi>;
  /** Only a tracker that hosts git has this. A git remote then says whose issues these are. */
  connectPulls?(site: Site, route: Route): Promise<PullRequests>;
}
