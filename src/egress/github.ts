import { grantsBelow } from "./api-grants.js";
import type { Grant } from "./policy.js";
import type { Method } from "./rule.js";

export const GITHUB_URL = "https://github.com";
export const GITHUB_ACCESS = ["none", "read", "issues", "push", "full"] as const;
export type GitHubAccess = (typeof GITHUB_ACCESS)[number];

type Site = { url: string; repository: string };

/** GitHub itself runs github.com and the enterprises below ghe.com. */
export function isEnterpriseServer(url: string): boolean {
  return url !== GITHUB_URL && !new URL(url).hostname.endsWith(".ghe.com");
}

export function githubApiUrl(url: string): string {
  return isEnterpriseServer(url) ? `${url}/api/v3` : `https://api.${new URL(url).host}`;
}

/** What the agent may do with the user's token. */
export function githubAgentGrants(access: GitHubAccess, site: Site, token: string): Grant[] {
  const { url, repository } = site;
  const { api, anywhere, readIssues } = apiGrants(site, token);
  const mayBePrivate = isEnterpriseServer(url);
  const web = grantsBelow(url, `Basic ${btoa(`x-access-token:${token}`)}`, { mayBePrivate });
  const git = (methods: Method[], path: string) => web(methods, `/${repository}/${path}`, `/${repository}.git/${path}`);
  const service = (name: string) => [git(["GET"], `info/refs?service=${name}`), git(["POST"], name)];
  // An Enterprise Server has GraphQL beside its REST API, and not below it.
  const wholeApi = mayBePrivate ? grantsBelow(`${url}/api`, `Bearer ${token}`, { mayBePrivate }) : anywhere;

  const writeIssues = [
    api(["POST"], "/issues/#/comments", "/issues/#/labels"),
    api(["PUT", "DELETE"], "/issues/#/labels", "/issues/#/labels/*"),
    api(["PATCH"], "/issues/#"),
  ];
  const added: Record<GitHubAccess, Grant[]> = {
    none: [],
    read: [...service("git-upload-pack"), readIssues],
    issues: writeIssues,
    // Git LFS asks for uploads and downloads on the same path.
    push: [...service("git-receive-pack"), git(["GET", "POST"], "info/lfs/*")],
    full: [wholeApi(undefined)],
  };
  return GITHUB_ACCESS.slice(0, GITHUB_ACCESS.indexOf(access) + 1).flatMap((level) => added[level]);
}

/** What the runner needs in order to list, claim, comment on and close issues. */
export function githubRunnerGrants(site: Site, token: string): Grant[] {
  const { api, anywhere, readIssues } = apiGrants(site, token);
  return [
    readIssues,
    api(["POST", "PUT", "PATCH", "DELETE"], "/issues", "/issues/*", "/labels", "/labels/*"),
    api(["GET"], "/collaborators/*/permission"),
    anywhere(["GET"], "/user"),
  ];
}

function apiGrants({ url, repository }: Site, token: string) {
  const anywhere = grantsBelow(githubApiUrl(url), `Bearer ${token}`, { mayBePrivate: isEnterpriseServer(url) });
  const api = (methods: Method[], ...paths: string[]) =>
    anywhere(methods, ...paths.map((path) => `/repos/${repository}${path}`));
  const readIssues = api(["GET", "HEAD"], "", "/issues", "/issues/*", "/labels", "/labels/*", "/milestones");
  return { api, anywhere, readIssues };
}
