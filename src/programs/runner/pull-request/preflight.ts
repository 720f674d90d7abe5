import { failedRuns } from "../../../backlog/trackers/github/actions.js";
import { requirePullAccess } from "../../../backlog/trackers/github/write-access.js";
import { SandboxError } from "../../../base/errors.js";
import type { PullContext } from "./context.js";
import type { Pusher } from "./push.js";

/** Throws for what would keep the pull request from ever being made, while the user is still there. It changes nothing. */
export async function preflight({ spec, journal, remote, api, pulls }: PullContext, pusher: Pusher): Promise<void> {
  const { branch, base, site, name } = spec;
  const { good, policy } = journal.state;
  await remote.requirePushAccess(good);
  await requirePullAccess(api);
  if (branch === (base ?? (await pulls.defaultBranch()))) {
    throw new SandboxError(`${branch} is a branch to merge into, and not one to push to`, {
      remedy: "Give the sandbox another name.",
    });
  }
  if (base !== undefined && !(await remote.tipOf(base))) {
    throw new SandboxError(`${site.repository} has no branch ${base} to merge into`, {
      remedy: "Push it, or name another as pr.base in sandbox.yaml.",
    });
  }
  if (await pusher.isTaken()) {
    throw new SandboxError(`${site.repository} has a branch ${branch} with commits that are not this sandbox's`, {
      remedy: `Use a sandbox of another name, or delete that branch. To go on without a pull request: sandbox up ${name} --no-pr`,
    });
  }
  if (policy?.watch !== undefined) await failedRuns(api, branch, good);
}
