import { GITHUB_URL, githubRunnerGrants } from "../../../egress/github.js";
import type { Tracker } from "../tracker.js";
import { githubToken, tokenRemedy, tokenVariables } from "./token.js";

export const github: Tracker = {
  title: "GitHub",
  usualUrl: GITHUB_URL,
  takesUrl: true,
  scope: { key: "repository", pattern: /^\w[\w-]*\/(?!\.+$)[\w.-]+$/, form: "owner/name" },
  variables: (url) => [tokenVariables(url)[0]],
  otherVariables: ["GITHUB_TOKEN", "GITHUB_ENTERPRISE_TOKEN"],
  findToken: githubToken,
  tokenRemedy,
  grants: githubRunnerGrants,
  closingTrailer: (id) => `Closes #${id}`,
  claimsRemedy: ({ url, repository }, holder) =>
    `Delete those that name ${holder} at ${url}/${repository}/labels?q=sandbox-claim`,
  loadIssueApi: async () => (await import("./issues.js")).issueApi,
  connectPulls: async (site, route) => (await import("./pulls.js")).openPulls(site, route),
};
