import { UsageError } from "../../../base/errors.js";
import { list } from "../../../base/format.js";
import type { Emit } from "../../../base/progress.js";
import type { Engine } from "../../../engines/docker/client/connection.js";
import { listVolumes } from "../../../engines/docker/client/volumes.js";
import { LABEL } from "../../../engines/docker/labels.js";
import { type Shared, startPublisher } from "../../../engines/docker/mounted-tree.js";
import { ensureVolumes } from "../../../engines/docker/volumes.js";
import { commitOf } from "../../../git/git.js";
import { packHistory } from "../../../git/pack.js";
import { type Request, surveySchema } from "../../../wire/requests.js";
import type { Plan } from "../../plan/plan.js";
import { withLock } from "../../store/lock.js";
import { askRunner } from "../agent/runner.js";
import { noteBase } from "../import-work.js";
import type { Sandbox } from "../sandbox.js";
import { recipientOf, sentPaths } from "../send/recipient.js";
import { type Sides, sendContent } from "../send/submodules-and-lfs.js";
import { deliver } from "../send/upload.js";
import { clone } from "../send/workspace.js";
import { checkMountable, ignoredHere } from "./tree.js";

const GIVEN_UP =
  "--mount: the agent can read, change and delete every file in this tree, ignored ones too, and your own tools may run what it writes there";

export function checkLocal({ isLocal, address }: Engine): void {
  if (!isLocal) throw new UsageError(`--mount needs an engine on this machine, and this one is at ${address}`);
}

/** Settles whether the sandbox mounts the tree, which is so for all its life, and makes its volumes. */
export async function claimTree(sandbox: Sandbox, plan: Plan, emit: Emit): Promise<boolean> {
  const { engine, repository, identity } = sandbox;
  const claim = async () => {
    const volumes = await listVolumes(engine, { [LABEL.repository]: identity.repository, [LABEL.part]: "workspace" });
    const own = volumes.find(({ labels }) => labels[LABEL.name] === identity.name);
    const tree = own ? own.labels[LABEL.mount] : plan.mount ? repository.root : undefined;
    const mounter = volumes.find(({ labels }) => labels[LABEL.mount] === repository.root);
    // `git add` would enter a repository that the agent has put into the tree, and run its filters.
    if (plan.withChanges && (tree || mounter)) throw new UsageError("--with-changes cannot be used in a mounted tree");
    if (tree || plan.mount) {
      await checkClaim(sandbox, tree, mounter === own ? undefined : mounter?.labels[LABEL.name]);
      emit({ type: "warning", text: GIVEN_UP });
    }
    await ensureVolumes(sandbox, plan.images.agent.tag, tree);
    return tree !== undefined;
  };
  // No sandbox can have this name, so the lock is the repository's.
  return plan.mount ? withLock({ ...sandbox, identity: { ...identity, name: "_tree" } }, "volumes", claim) : claim();
}

async function checkClaim({ repository, identity }: Sandbox, tree?: string, other?: string) {
  const { name } = identity;
  if (tree !== repository.root) {
    throw new UsageError(
      tree ? `${name} mounts another tree: ${tree}` : `${name} has a clone, and cannot mount the tree`,
      {
        remedy: `Use another name, or first: sandbox rm ${name}`,
      },
    );
  }
  if (other) {
    throw new UsageError(`the sandbox ${other} mounts this tree already`, {
      remedy: `Use that one, or first: sandbox rm ${other}`,
    });
  }
  await checkMountable(repository);
}

/** Puts the sandbox's repository on the tree's commit, and starts passing its commits on. No run may be going on. */
export async function shareTree(sandbox: Sandbox, plan: Plan, shared: Shared, sides: Sides, emit: Emit): Promise<void> {
  const { repository, identity } = sandbox;
  const to = recipientOf(sandbox);
  const { workspace, published } = sides.inventory;
  const head = sides.head.commit;
  const follows = repository.branch ?? "HEAD";
  const isInStep = workspace && (workspace.follows ?? "HEAD") === follows && [published, workspace.head].includes(head);
  if (!workspace) await clone(to, head);
  else if (!isInStep) {
    const { shallow, ...parcel } = await packHistory(repository, head, await commitOf(repository, workspace.base));
    await deliver(to, { ask: "adopt", head, shallow, follows }, parcel);
  }
  const base = isInStep ? workspace.base : head;
  await noteBase(repository, identity.name, base);
  // A rollback takes the content of LFS files from the sandbox's store.
  await sendContent(to, base, sides, emit);
  await startPublisher(sandbox, plan, shared, { branch: follows, base, head });

  const { ignored, patterns } = await ignoredHere(repository);
  const own = [...shared.covers.folders, ...(shared.covers.env ? [".env"] : [])];
  const sent = sentPaths(plan);
  const request: Request = { ask: "survey", ignored: [...new Set([...ignored, ...own])], patterns, sent };
  const { uncommitted, resumes } = await askRunner(sandbox, request, surveySchema);
  const backlog = plan.source?.from === "files" ? plan.source.path : undefined;
  const dirty = uncommitted.filter((path) => !backlog || !`${path}/`.startsWith(`${backlog}/`));
  if (plan.spec.work.job !== "loop" || resumes || dirty.length === 0) return;
  throw new UsageError("the loop does not start on a mounted tree with uncommitted changes", {
    detail: list(dirty, 10),
    remedy: "It would commit them as the agent's, or roll them back. Commit or stash them first.",
  });
}
