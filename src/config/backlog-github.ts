import type { Issues } from "../backlog/trackers/github/issues.js";
import { UsageError } from "../base/errors.js";
import { hostProxy } from "../base/host-proxy.js";
import { githubRemote } from "../git/git-config.js";
import type { Repository } from "../git/repository.js";
import type { SourceSpec } from "../wire/spec.js";
import type { Settings } from "./schema.js";
import { githubToken } from "./walls/github-token.js";

export type GitHubSource = Extract<SourceSpec, { from: "github" }>;

export async function githubSource(
  repository: Repository | undefined,
  { github = {} }: Settings,
  env: NodeJS.ProcessEnv,
): Promise<GitHubSource> {
  const name = github.repository ?? (repository && (await githubRemote(repository, env)));
  if (!name) {
    throw new UsageError("cannot tell which GitHub repository holds the issues", {
      remedy: "Add a remote on github.com, or set `github.repository: owner/name` in sandbox.yaml.",
    });
  }
  const { include = ["afk"], exclude = ["hitl"] } = github.labels ?? {};
  return { from: "github", repository: name, labels: { include, exclude }, close: github.close ?? "runner" };
}

/** Talks to GitHub from this machine, with the user's token and through their proxy. */
export async function withIssues<T>(
  { repository, labels }: Pick<GitHubSource, "repository" | "labels">,
  { env, cas, signal }: { env: NodeJS.ProcessEnv; cas: string[]; signal?: AbortSignal },
  work: (issues: Issues) => Promise<T>,
): Promise<T> {
  const route = await routeToGitHub(env, cas);
  // undici is slow to load, and most backlogs are files.
  const { openIssues } = await import("../backlog/trackers/github/issues.js");
  const issues = openIssues({ repository, labels, ...route, signal });
  try {
    return await work(issues);
  } finally {
    await issues.dispose();
  }
}

export async function routeToGitHub(env: NodeJS.ProcessEnv, cas: string[]) {
  const token = await githubToken(env);
  if (!token) throw new UsageError("there is no GitHub token", { remedy: "Run `gh auth login`, or export GH_TOKEN." });
  return { token, ca: cas, proxy: proxyFor(env) };
}

function proxyFor(env: NodeJS.ProcessEnv): { uri: string } | undefined {
  const { http, https: given = http, no = "" } = hostProxy(env) ?? {};
  const direct = no
    .toLowerCase()
    .split(/[\s,]+/)
    .map((host) => host.replace(/^\*?\./, ""));
  if (!given || direct.some((host) => host === "*" || ".api.github.com".endsWith(`.${host}`))) return undefined;
  return { uri: given.includes("://") ? given : `http://${given}` };
}
