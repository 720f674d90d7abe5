import { execFile } from "node:child_process";
import { tmpdir } from "node:os";

/** The user's token for github.com, found as `gh` finds it. */
export async function githubToken(env: NodeJS.ProcessEnv): Promise<string | undefined> {
  const given = env.GH_TOKEN?.trim() || env.GITHUB_TOKEN?.trim();
  if (given) return given;
  return new Promise((resolve) => {
    const options = { env, cwd: tmpdir(), timeout: 10_000 };
    execFile("gh", ["auth", "token", "--hostname", "github.com"], options, (error, stdout) =>
      resolve(error ? undefined : stdout.trim() || undefined),
    );
  });
}
