import type { Credential, Grant } from "./policy.js";
import type { Method } from "./rule.js";

export const GITHUB_ACCESS = ["none", "read", "issues", "push", "full"] as const;
export type GitHubAccess = (typeof GITHUB_ACCESS)[number];

/** What the agent may do with the user's token. In a path, `#` is a number. */
export function githubAgentGrants(access: GitHubAccess, repository: string, token: string): Grant[] {
  const { api, bearer, readIssues } = apiGrants(repository, token);
  const basic = { header: "Authorization", value: `Basic ${btoa(`x-access-token:${token}`)}` };
  const git = (methods: Method[], path: string) =>
    grant("github.com", basic, methods, [`/${repository}/${path}`, `/${repository}.git/${path}`]);
  const service = (name: string) => [git(["GET"], `info/refs?service=${name}`), git(["POST"], name)];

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
    full: [grant("api.github.com", bearer)],
  };
  return GITHUB_ACCESS.slice(0, GITHUB_ACCESS.indexOf(access) + 1).flatMap((level) => added[level]);
}

/** What the runner needs in order to list, claim, comment on and close issues. */
export function githubRunnerGrants(repository: string, token: string): Grant[] {
  const { api, bearer, readIssues } = apiGrants(repository, token);
  return [
    readIssues,
    api(["POST", "PUT", "PATCH", "DELETE"], "/issues", "/issues/*", "/labels", "/labels/*"),
    api(["GET"], "/collaborators/*/permission"),
    grant("api.github.com", bearer, ["GET"], ["/user"]),
  ];
}

function apiGrants(repository: string, token: string) {
  const bearer = { header: "Authorization", value: `Bearer ${token}` };
  const inRepository = (path: string) => `/repos/${repository}${path}`;
  const api = (methods: Method[], ...paths: string[]) =>
    grant("api.github.com", bearer, methods, paths.map(inRepository));
  const readIssues = api(["GET", "HEAD"], "", "/issues", "/issues/*", "/labels", "/labels/*", "/milestones");
  return { api, bearer, readIssues };
}

function grant(host: string, credential: Credential, methods?: Method[], paths?: string[]): Grant {
  // GitHub's own hosts never have a private address.
  return { scheme: "https", host, port: 443, methods, paths, private: false, inspect: true, credential };
}
