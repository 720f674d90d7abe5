import { SandboxError } from "../../../base/errors.js";

/** GitHub wants a longer wait than is worth spending inside one request. */
export class RateLimited extends SandboxError {
  override readonly name = "RateLimited";
  /** In milliseconds since 1970. */
  readonly resetsAt: number;

  constructor(resetsAt: number) {
    super(`GitHub's rate limit is reached until ${new Date(resetsAt).toISOString()}`, { remedy: "Try again then." });
    this.resetsAt = resetsAt;
  }
}

/** No usable answer came: the network, a proxy or GitHub itself is down. */
export class GitHubUnavailable extends SandboxError {
  override readonly name = "GitHubUnavailable";
}

export class GitHubUnauthorized extends SandboxError {
  override readonly name = "GitHubUnauthorized";
}
