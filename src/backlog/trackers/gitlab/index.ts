import { grantsBelow } from "../../../egress/api-grants.js";
import type { Tracker } from "../tracker.js";
import { TOKEN_REMEDY } from "./access.js";

const GITLAB_URL = "https://gitlab.com";

export const gitlab: Tracker = {
  title: "GitLab",
  usualUrl: GITLAB_URL,
  takesUrl: true,
  scope: { key: "project", pattern: /^\w[\w.-]*(?:\/\w[\w.-]*)+$/, form: "group/name" },
  variables: () => ["GITLAB_TOKEN"],
  findToken: async (env) => env.GITLAB_TOKEN?.trim() || undefined,
  tokenRemedy: () => TOKEN_REMEDY,
  grants({ url, repository }, token) {
    const api = grantsBelow(`${url}/api/v4`, `Bearer ${token}`, { mayBePrivate: url !== GITLAB_URL });
    const inProject = (...paths: string[]) => paths.map((path) => `/projects/${encodeURIComponent(repository)}${path}`);
    return [
      api(["GET"], "/user", ...inProject("", "/issues", "/issues/*", "/labels", "/labels/*", "/members/all/#")),
      api(["POST"], ...inProject("/issues", "/issues/#/notes", "/labels")),
      api(["PUT"], ...inProject("/issues/#", "/labels/*")),
      api(["DELETE"], ...inProject("/labels/*")),
    ];
  },
  closingTrailer: (id) => `Closes #${id}`,
  claimsRemedy: ({ url, repository }, holder) =>
    `Delete those that name ${holder} at ${url}/${repository}/-/labels?search=sandbox-claim`,
  loadIssueApi: async () => (await import("./issues.js")).issueApi,
  connectPulls: async (site, route) => (await import("./merge-requests.js")).openMergeRequests(site, route),
};
