import { grantsBelow } from "./api-grants.js";
import { type Grant, grantOf } from "./policy.js";
import { type Method, parseRule } from "./rule.js";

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
  const { url } = site;
  const { api, anywhere, readIssues } = apiGrants(site, token);
  const mayBePrivate = isEnterpriseServer(url);
  const git = gitGrants(site, token);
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

/** What the runner needs in order to push one branch, keep its pull request current, and read what is said of it. */
export function githubPullGrants(site: Site, branch: string, token: string): Grant[] {
  const { api } = apiGrants(site, token);
  const git = gitGrants(site, token);
  return [
    git(["GET"], "info/refs?service=git-upload-pack"),
    git(["POST"], "git-upload-pack"),
    git(["GET"], "info/refs?service=git-receive-pack"),
    { ...git(["POST"], "git-receive-pack"), onlyRef: `refs/heads/${branch}` },
    api(["GET"], "", "/pulls/#/comments", "/pulls/#/reviews", "/collaborators/*/permission"),
    api(["GET", "POST"], "/pulls", "/issues/#/comments"),
    api(["GET", "PATCH"], "/pulls/#"),
    api(["POST"], "/pulls/#/comments/#/replies"),
    api(["GET"], "/actions/runs", "/actions/runs/#/jobs", "/actions/jobs/#/logs"),
    ...logGrants(site.url),
  ];
}

/** Where GitHub sends whoever asks for a job's log. The address is signed, so it needs no token. */
function logGrants(url: string): Grant[] {
  if (isEnterpriseServer(url)) return [grantOf(parseRule(`GET ${url}/_services/* private`))];
  // No rule of a user's may be this wide. But GitHub keeps adding storage accounts, and only it chooses the address.
  return ["*.actions.githubusercontent.com", "*.blob.core.windows.net"].map((host) =>
    grantOf({ scheme: "https", host, port: 443, methods: ["GET"], private: false, inspect: false }),
  );
}

function gitGrants({ url, repository }: Site, token: string) {
  const web = grantsBelow(url, `Basic ${btoa(`x-access-token:${token}`)}`, { mayBePrivate: isEnterpriseServer(url) });
  return (methods: Method[], path: string) => web(methods, `/${repository}/${path}`, `/${repository}.git/${path}`);
}

function apiGrants({ url, repository }: Site, token: string) {
  const anywhere = grantsBelow(githubApiUrl(url), `Bearer ${token}`, { mayBePrivate: isEnterpriseServer(url) });
  const api = (methods: Method[], ...paths: string[]) =>
    anywhere(methods, ...paths.map((path) => `/repos/${repository}${path}`));
  const readIssues = api(["GET", "HEAD"], "", "/issues", "/issues/*", "/labels", "/labels/*", "/milestones");
  return { api, anywhere, readIssues };
}
