import { TRACKERS } from "../../backlog/trackers/registry.js";
import { type GitHubAccess, githubAgentGrants } from "../../egress/github.js";
import type { TrackerName, TrackerRef } from "../../wire/spec.js";
import { credentialFrom, missing, PLACEHOLDER, type WallsContribution } from "./contribution.js";

/** The agent's own access to a repository on GitHub, whatever the backlog is. */
export type GitHubInput = { access: GitHubAccess; repository: string };

/** ssh cannot pass the proxy, so git is sent over HTTPS. */
export const SSH_TO_HTTPS: [key: string, value: string][] = [
  ["url.https://.insteadOf", "ssh://git@"],
  ["url.https://.insteadOf", "git+ssh://git@"],
  // git replaces only the start of an address, so the form with a colon needs a rule for each host.
  ...["github.com", "gitlab.com", "bitbucket.org"].map((host): [string, string] => [
    `url.https://${host}/.insteadOf`,
    `git@${host}:`,
  ]),
];

/** What the agent may do on GitHub, and what the runner may do on the backlog's tracker, with the user's tokens. */
export async function repositoryContributions(
  { github, tracker }: { github?: GitHubInput; tracker?: TrackerRef },
  env: NodeJS.ProcessEnv,
  needCredential: boolean,
): Promise<WallsContribution[]> {
  const contributions: WallsContribution[] = [];
  for (const name of new Set<TrackerName | undefined>([github && "github", tracker?.from])) {
    if (!name) continue;
    const { title, findToken, tokenRemedy, grants } = TRACKERS[name];
    const token = await findToken(env);
    if (!token) {
      contributions.push(missing(needCredential, `there is no ${title} token`, tokenRemedy));
      continue;
    }
    credentialFrom(`the ${title} token`, "Authorization", token);
    if (github && name === "github") contributions.push(agentContribution(github, token));
    if (tracker?.from === name) {
      contributions.push({
        grants: grants(tracker.repository, token).map((grant) => ({ ...grant, runnerOnly: true })),
      });
    }
  }
  return contributions;
}

function agentContribution({ access, repository }: GitHubInput, token: string): WallsContribution {
  return {
    grants: githubAgentGrants(access, repository, token),
    env: { GH_TOKEN: PLACEHOLDER, GH_REPO: repository },
    notices: [{ type: "info", text: `the agent's GitHub access to ${repository}: ${access}` }],
  };
}
