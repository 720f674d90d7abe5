import { TrackerUnavailable } from "../../../backlog/trackers/failures.js";
import { tokenVariables } from "../../../backlog/trackers/github/token.js";
import { SandboxError } from "../../../base/errors.js";
import type { PullTarget } from "../../../wire/pull-request.js";
import type { ToolOptions } from "../process/tool.js";
import { existingObjects, runGit } from "../workspace/git.js";

/** `proxy` is a URL with the runner's login. */
export type GitRoute = { proxy: string; caFile: string; signal: AbortSignal };

const REFUSED = /returned error: 40[134]|could not read Username|Authentication failed|repository '.*' not found/;
const SILENT_SECONDS = 60;

/** The sandbox's branch on GitHub. git runs as root here, because its environment holds the runner's login. */
export class RemoteBranch {
  private readonly url: string;
  private readonly ref: string;

  constructor(
    private readonly target: PullTarget,
    private readonly inBranch: ToolOptions,
    private readonly route: GitRoute,
  ) {
    this.url = `${target.site.url}/${target.site.repository}.git`;
    this.ref = `refs/heads/${target.branch}`;
  }

  /** Undefined where GitHub has no such branch. */
  async tipOf(branch: string): Promise<string | undefined> {
    const ref = `refs/heads/${branch}`;
    const rows = (await this.git("read", "ls-remote", "--heads", this.url, ref)).split("\n");
    return rows.map((row) => row.split("\t")).find(([, name]) => name === ref)?.[0];
  }

  /** The branch's tip, which the coordinator's repository then has. */
  async fetch(): Promise<string | undefined> {
    const tip = await this.tipOf(this.target.branch);
    if (!tip || (await existingObjects([tip], this.inBranch)).length > 0) return tip;
    // It writes no ref, so that a kill leaves no lock. One pack appears whole, as loose objects would not.
    const only = ["--keep", "--no-tags", "--no-write-fetch-head", "--no-auto-gc", "--no-recurse-submodules"];
    await this.git("read", "fetch", "--quiet", ...only, this.url, tip);
    return tip;
  }

  /** Moves the branch only if it is still where it was seen, so that no push in between is lost. */
  async push(commit: string, seen: string | undefined): Promise<void> {
    const lease = `--force-with-lease=${this.ref}:${seen ?? ""}`;
    await this.git("push to", "push", "--no-verify", lease, this.url, `${commit}:${this.ref}`);
  }

  /** GitHub refuses a token that may not push before it lists any ref. */
  async requirePushAccess(commit: string): Promise<void> {
    await this.git("push to", "push", "--no-verify", "--dry-run", "--force", this.url, `${commit}:${this.ref}`);
  }

  private async git(verb: "read" | "push to", ...args: string[]): Promise<string> {
    const { proxy, caFile, signal } = this.route;
    const { site, branch } = this.target;
    const env = {
      ...this.inBranch.env,
      https_proxy: proxy,
      GIT_HTTP_PROXY_AUTHMETHOD: "basic",
      GIT_SSL_CAINFO: caFile,
      GIT_HTTP_LOW_SPEED_LIMIT: "1",
      GIT_HTTP_LOW_SPEED_TIME: String(SILENT_SECONDS),
      GIT_TERMINAL_PROMPT: "0",
      // The system's settings are made for the agent, and may rewrite addresses.
      GIT_CONFIG_NOSYSTEM: "1",
    };
    const options = { ...this.inBranch, env, signal, accept: [0, 1, 128] };
    const { code, stdout, stderr } = await runGit(["-c", "http.followRedirects=false", ...args], options);
    if (code === 0) return stdout.toString();

    const detail = stderr.trim();
    if (REFUSED.test(stderr)) {
      throw new SandboxError(`the GitHub token cannot ${verb} ${site.repository}`, {
        detail: /could not read Username/.test(stderr) ? "GitHub does not accept it." : detail,
        remedy: `Set ${tokenVariables(site.url)[0]} to one with the permission "Contents: Read and write" for it, or with the scope "repo". Then run \`sandbox up\` again.`,
      });
    }
    if (stderr.includes("rejected]")) throw new SandboxError(`GitHub has refused the push of ${branch}`, { detail });
    throw new TrackerUnavailable(`cannot ${verb} ${site.repository} on GitHub`, { detail });
  }
}
