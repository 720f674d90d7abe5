import { gitSetting, tryGit } from "./git.js";
import type { Repository } from "./repository.js";
import { convertsLineEnds } from "./sent-files.js";

/** The little of the user's git config that the sandbox takes over. Signing, helpers and hooks stay on the host. */
export async function workspaceGitConfig(repository: Repository, env: NodeJS.ProcessEnv): Promise<[string, string][]> {
  const [name, email, converts] = await Promise.all([
    env.GIT_AUTHOR_NAME || gitSetting(repository, "user.name", env),
    env.GIT_AUTHOR_EMAIL || gitSetting(repository, "user.email", env),
    convertsLineEnds(repository, env),
  ]);
  return [
    ["user.name", name ?? "Sandbox Agent"],
    ["user.email", email ?? (env.EMAIL || "agent@sandbox.invalid")],
    ["core.autocrlf", converts ? "input" : "false"],
  ];
}

/** The URLs that the remotes fetch from, with that of `origin` first. */
export async function remoteUrls(repository: Repository, env: NodeJS.ProcessEnv): Promise<string[]> {
  const { stdout } = await tryGit(repository, ["remote", "--verbose"], { env });
  const remotes = [...stdout.matchAll(/^(\S+)\t(\S+) \(fetch\)/gm)];
  const origin = remotes.filter(([, remote]) => remote === "origin");
  return [...origin, ...remotes].map(([, , url = ""]) => url);
}
