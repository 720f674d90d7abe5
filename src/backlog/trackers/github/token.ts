import { execFile } from "node:child_process";
import { tmpdir } from "node:os";
import { GITHUB_URL, isEnterpriseServer } from "../../../egress/github.js";

/** As with `gh`, a token for GitHub's own hosts never goes to an Enterprise Server. */
export function tokenVariables(url: string): [string, string] {
  return isEnterpriseServer(url) ? ["GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"] : ["GH_TOKEN", "GITHUB_TOKEN"];
}

export function tokenRemedy(url: string): string {
  const host = url === GITHUB_URL ? "" : ` --hostname ${new URL(url).host}`;
  return `Run \`gh auth login${host}\`, or export ${tokenVariables(url)[0]}.`;
}

/** The user's token for the GitHub at this address, found as `gh` finds it. */
export async function githubToken(env: NodeJS.ProcessEnv, url = GITHUB_URL): Promise<string | undefined> {
  const given = tokenVariables(url)
    .map((name) => env[name]?.trim())
    .find(Boolean);
  if (given) return given;
  return new Promise((resolve) => {
    const options = { env, cwd: tmpdir(), timeout: 10_000 };
    execFile("gh", ["auth", "token", "--hostname", new URL(url).host], options, (error, stdout) =>
      resolve(error ? undefined : stdout.trim() || undefined),
    );
  });
}
