import { SandboxError } from "../../base/errors.js";
import { commitOf } from "../../git/git.js";
import { headCommit } from "../../git/pack.js";
import type { BranchAnswer } from "../../wire/branch-request.js";
import type { Sync } from "../api/shipping-types.js";
import { fetchWork } from "../sandbox/fetch.js";
import type { Sandbox } from "../sandbox/sandbox.js";
import { offerSync, sendNamedContent, type UserCommit, type Workspace } from "../sandbox/send/sync.js";
import { type Asking, withBranch } from "./session.js";

const RESULTS = { done: "synced", unchanged: "unchanged", assigned: "assigned" } as const;

/** Brings the sandbox up to the branch that it follows, and checks the result. It throws where nothing could change. */
export function syncSandbox(sandbox: Sandbox, asking: Asking): Promise<Sync> {
  const { name } = sandbox;
  return withBranch(sandbox, asking, async ({ workspace, ask }) => {
    const user = await commitToFollow(sandbox, workspace);
    const { request, stays } = await offerSync(sandbox, workspace, user);
    if (stays) throw new SandboxError(`${name} was not synced: ${stays}`);
    if (request) await sendNamedContent(sandbox, request.head);
    const level: BranchAnswer = { outcome: "unchanged", why: `${name} has all of ${user.branch ?? "HEAD"}` };
    const { outcome, why, detail, passed = [] } = request ? await ask(request) : level;
    if (outcome === "refused") throw new SandboxError(`${name} was not synced: ${why}`, { detail });
    if (outcome === "conflict" || outcome === "red") {
      const remedy = `Nothing has changed. To have the agent resolve it: sandbox up ${name}`;
      throw new SandboxError(`${name} was not synced: ${why}`, { detail, remedy });
    }
    const work = (await fetchWork(sandbox, "commits")) ?? null;
    return {
      name,
      result: RESULTS[outcome],
      branch: user.branch ?? null,
      commit: user.commit,
      why,
      checks: passed,
      work,
    };
  });
}

/** The followed branch need not be checked out. The user's commits on the sandbox's own branch count too. */
async function commitToFollow({ repository, name, branch: own }: Sandbox, { follows }: Workspace): Promise<UserCommit> {
  const { branch } = repository;
  if (follows === undefined || branch === own) return { commit: await headCommit(repository), branch };
  const commit = await commitOf(repository, `refs/heads/${follows}`);
  if (commit) return { commit, branch: follows };
  throw new SandboxError(`${name} follows ${follows}, and this repository has no such branch any more`, {
    remedy: `Make it again where the sandbox is to go on: git branch ${follows} COMMIT`,
  });
}
