import { randomUUID } from "node:crypto";
import type { StartedTestContainer } from "testcontainers";
import { assetPath } from "../../src/assets.js";
import { ensureTemplate } from "./build-images.js";
import { GITHUB_HOSTS } from "./github/server.js";
import { GIT_ROOT, type Issue, initialState, REPOSITORY, type State } from "./github/state.js";
import type { StandIn, Uplink } from "./uplink.js";

export { REPOSITORY };

const CONTROL = "http://127.0.0.1:8080";

/** GitHub on the uplink: its API and a real git server, with acme/shop, acme/secrets and the public open/library. */
export class GitHub {
  private constructor(
    readonly container: StartedTestContainer,
    /** The one credential that it accepts. */
    readonly token: string,
  ) {}

  /** `more` can put another program in its place that keeps the same state, such as that of the other trackers. */
  static async start(uplink: Uplink, more: Partial<StandIn> = {}) {
    const token = `made-up-token-${randomUUID()}`;
    const script = assetPath("tests/support/github/main.ts");
    // The agent's image is at hand, and has git.
    const image = await ensureTemplate("node-24");
    return new GitHub(
      await uplink.start({ hosts: GITHUB_HOSTS, script, image, env: { TOKEN: token }, ...more }),
      token,
    );
  }

  /** Starts afresh with these issues in acme/shop. The git repositories stay as they are. */
  reset(issues: Partial<Issue>[] = []) {
    return this.set(initialState(this.token, issues));
  }

  async set(changes: Partial<State>) {
    await this.container.copyContentToContainer([{ target: "/srv/changes.json", content: JSON.stringify(changes) }]);
    await this.run("curl", "-fsS", "-o", "/dev/null", "--data-binary", "@/srv/changes.json", CONTROL);
  }

  /** Adds to the CI runs, or to the newest pull request, and loses no change that a client makes meanwhile. */
  async add(list: "workflowRuns" | "reviews" | "reviewComments", ...entries: object[]) {
    await this.run(
      "curl",
      "-fsS",
      "-o",
      "/dev/null",
      "-X",
      "PUT",
      "--data-raw",
      JSON.stringify({ list, entries }),
      CONTROL,
    );
  }

  async state(): Promise<State> {
    return JSON.parse(await this.run("curl", "-fsS", CONTROL));
  }

  async issues(repository = REPOSITORY) {
    return (await this.state()).repositories[repository].issues;
  }

  /** Runs git in one of the server's repositories. */
  git(repository: string, ...args: string[]) {
    return this.run("git", "-C", `${GIT_ROOT}/${repository}.git`, ...args);
  }

  async run(...command: string[]) {
    const { exitCode, stdout, output } = await this.container.exec(command);
    if (exitCode !== 0) throw new Error(`${command.join(" ")} exited with ${exitCode}:\n${output}`);
    return stdout.trim();
  }
}
