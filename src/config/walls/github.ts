import { siteOf, TRACKERS } from "../../backlog/trackers/registry.js";
import type { Site } from "../../backlog/trackers/site.js";
import {
  GITHUB_URL,
  type GitHubAccess,
  githubAgentGrants,
  githubPullGrants,
  isEnterpriseServer,
} from "../../egress/github.js";
import type { PullTarget } from "../../wire/pull-request.js";
import type { TrackerRef } from "../../wire/spec.js";
import { trackerToken } from "../backlog-tracker.js";
import { missing, PLACEHOLDER, type WallsContribution } from "./contribution.js";

/** The agent's own access to a repository on GitHub, whatever the backlog is. */
export type GitHubInput = Omit<TrackerRef, "from"> & { access: GitHubAccess };

type RepositoryInput = { github?: GitHubInput; tracker?: TrackerRef };

/** ssh cannot pass the proxy, so git is sent over HTTPS. */
export function sshToHttps({ github }: RepositoryInput): [key: string, value: string][] {
  const urls = [GITHUB_URL, "https://gitlab.com", "https://bitbucket.org", ...(github?.url ? [github.url] : [])];
  return [
    ["url.https://.insteadOf", "ssh://git@"],
    ["url.https://.insteadOf", "git+ssh://git@"],
    // git replaces only the start of an address, so the form with a colon needs a rule for each host.
    ...urls.map((url): [string, string] => [`url.${url}/.insteadOf`, `git@${new URL(url).hostname}:`]),
  ];
}

/** What the agent may do on GitHub, and what the runner may do on the backlog's tracker, with the user's tokens. */
export async function repositoryContributions(
  { github, tracker }: RepositoryInput,
  env: NodeJS.ProcessEnv,
  needCredential: boolean,
): Promise<WallsContribution[]> {
  const forAgent: TrackerRef | undefined = github && { ...github, from: "github" };
  const contributions: WallsContribution[] = [];
  // A backlog on GitHub is in the repository that the agent has access to, so one token serves both.
  for (const place of [forAgent, tracker?.from === forAgent?.from ? undefined : tracker]) {
    if (!place) continue;
    const { title, tokenRemedy, grants } = TRACKERS[place.from];
    const site = siteOf(place);
    const token = await trackerToken(place, env);
    if (!token) {
      contributions.push(missing(needCredential, `there is no ${title} token`, tokenRemedy(site.url)));
      continue;
    }
    if (github && place === forAgent) contributions.push(agentContribution(github.access, site, token));
    if (tracker?.from === place.from) {
      contributions.push({ grants: grants(site, token).map((grant) => ({ ...grant, runnerOnly: true })) });
    }
  }
  return contributions;
}

/** What the runner may do for `up --pr`. The agent gets nothing by it. */
export async function pullContribution(
  pull: PullTarget | undefined,
  env: NodeJS.ProcessEnv,
  needCredential: boolean,
): Promise<WallsContribution> {
  if (!pull) return {};
  const { site, branch } = pull;
  const token = await trackerToken({ from: "github", ...site }, env);
  if (!token) return missing(needCredential, "--pr needs a GitHub token", TRACKERS.github.tokenRemedy(site.url));
  return { grants: githubPullGrants(site, branch, token).map((grant) => ({ ...grant, runnerOnly: true })) };
}

function agentContribution(access: GitHubAccess, site: Site, token: string): WallsContribution {
  const { url, repository } = site;
  return {
    grants: githubAgentGrants(access, site, token),
    env: {
      [isEnterpriseServer(url) ? "GH_ENTERPRISE_TOKEN" : "GH_TOKEN"]: PLACEHOLDER,
      ...(url !== GITHUB_URL && { GH_HOST: new URL(url).host }),
      GH_REPO: repository,
    },
    notices: [{ type: "info", text: `the agent's GitHub access to ${repository}: ${access}` }],
  };
}
