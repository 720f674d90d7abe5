import { UsageError } from "../../base/errors.js";
import { type GitHubAccess, githubGrants } from "../../egress/github.js";
import { githubToken } from "./github-token.js";
import { credentialFrom, missing, PLACEHOLDER, type WallsContribution } from "./part.js";
import { repositorySchema } from "./schema.js";

export type GitHubInput = {
  access: GitHubAccess;
  /** owner/name */
  repository?: string | undefined;
  /** The backlog is GitHub's, so the runner claims and closes issues. */
  runnerWrites: boolean;
};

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

export async function githubPart(
  github: GitHubInput,
  env: NodeJS.ProcessEnv,
  needCredential: boolean,
): Promise<WallsContribution> {
  const { access, runnerWrites } = github;
  if (access === "none" && !runnerWrites) return {};
  const repository = repositorySchema.safeParse(github.repository).data;
  if (!repository) {
    throw new UsageError("cannot tell which GitHub repository this is", {
      remedy: "Add a remote on github.com, or set `github.repository: owner/name` in sandbox.yaml.",
    });
  }
  const token = await githubToken(env);
  if (!token) return missing(needCredential, "there is no GitHub token", "Run `gh auth login`, or export GH_TOKEN.");
  credentialFrom("the GitHub token", "Authorization", token);
  return {
    grants: githubGrants({ access, repository, runnerWrites, token }),
    env: access === "none" ? {} : { GH_TOKEN: PLACEHOLDER, GH_REPO: repository },
    notices: [{ type: "info", text: `the agent's GitHub access to ${repository}: ${access}` }],
  };
}
