import { UsageError } from "../../../base/errors.js";
import { list } from "../../../base/format.js";
import type { Engine } from "../../../engines/engine.js";
import type { MountedTree, SandboxSpec } from "../../../engines/spec.js";
import { commitOf } from "../../../git/git.js";
import { packHistory } from "../../../git/pack.js";
import type { Plan } from "../../plan/plan.js";
import { withLock } from "../../store/lock.js";
import { noteBase } from "../import-work.js";
import type { Sandbox } from "../sandbox.js";
import { type RepositoryStates, sendContent } from "../send/submodules-and-lfs.js";
import { sentPaths, upload } from "../send/upload.js";
import { clone } from "../send/workspace.js";
import { checkMountable, ignoredHere, preparePrivatePaths } from "./tree.js";

const GIVEN_UP =
  "--mount: the agent can read, change and delete every file in this tree, ignored ones too, and your own tools may run what it writes there";

export function checkLocal({ isLocal, address }: Engine): void {
  if (!isLocal) throw new UsageError(`--mount needs an engine on this machine, and this one is at ${address}`);
}

/**
 * Has `make` create the sandbox, with the working tree that it mounts if it has one. Only one sandbox may mount a tree,
 * so others wait meanwhile.
 */
export function withTree<T>(
  sandbox: Sandbox,
  plan: Plan,
  make: (tree: MountedTree | undefined) => Promise<T>,
): Promise<T> {
  const work = async () => make(plan.mount || plan.withChanges ? await claimTree(sandbox, plan) : undefined);
  // No sandbox can have this name, so the lock is the repository's.
  return plan.mount ? withLock({ repository: sandbox.repository, name: "_tree" }, "volumes", work) : work();
}

async function claimTree(sandbox: Sandbox, plan: Plan): Promise<MountedTree | undefined> {
  const { engine, repository, name } = sandbox;
  const all = await engine.list(repository.id);
  const own = all.find(({ identity }) => identity.name === name);
  const mounter = all.find(({ mountedTree }) => mountedTree === repository.root);
  // `git add` would enter a repository that the agent has put into the tree, and run its filters.
  if (plan.withChanges && (plan.mount || mounter))
    throw new UsageError("--with-changes cannot be used in a mounted tree");
  if (!plan.mount) return undefined;
  const other = mounter === own ? undefined : mounter?.identity.name;
  await checkClaim(sandbox, own ? own.mountedTree : repository.root, other);
  sandbox.warn(GIVEN_UP);
  const { folders, submodules, env } = await preparePrivatePaths(repository, name);
  return { path: repository.root, gitDir: repository.gitDir, folders, submodules, envFile: env };
}

async function checkClaim({ repository, identity }: Sandbox, tree?: string, other?: string) {
  const { name } = identity;
  if (tree !== repository.root) {
    const problem = tree ? `mounts another tree: ${tree}` : "has a clone, and cannot mount the tree";
    throw new UsageError(`${name} ${problem}`, { remedy: `Use another name, or first: sandbox rm ${name}` });
  }
  if (other) {
    throw new UsageError(`the sandbox ${other} mounts this tree already`, {
      remedy: `Use that one, or first: sandbox rm ${other}`,
    });
  }
  await checkMountable(repository);
}

/** Puts the sandbox's repository on the tree's commit, and starts passing its commits on. No run may be going on. */
export async function shareTree(
  sandbox: Sandbox,
  plan: Plan,
  spec: SandboxSpec,
  states: RepositoryStates,
): Promise<void> {
  const { repository, identity } = sandbox;
  const { workspace, published } = states.inventory;
  const head = states.head.commit;
  const follows = repository.branch ?? "HEAD";
  const isInStep = workspace && (workspace.follows ?? "HEAD") === follows && [published, workspace.head].includes(head);
  if (!workspace) await clone(sandbox, head);
  else if (!isInStep) {
    const { shallow, ...pack } = await packHistory(repository, head, await commitOf(repository, workspace.base));
    await upload(sandbox, "adopt", { head, shallow, follows }, pack);
  }
  const base = isInStep ? workspace.base : head;
  await noteBase(repository, identity.name, base);
  // A rollback takes the content of LFS files from the sandbox's store.
  await sendContent(sandbox, base, states);
  await sandbox.engine.publishCommits(spec, { branch: follows, base, head });

  const { ignored, patterns } = await ignoredHere(repository);
  const own = [...(spec.tree?.folders ?? []), ...(spec.tree?.envFile ? [".env"] : [])];
  const sent = sentPaths(plan.run);
  const request = { ignored: [...new Set([...ignored, ...own])], patterns, sent };
  const { uncommitted, resumes } = await (await sandbox.runner()).ask("uncommitted", request);
  const { work } = plan.run;
  const backlog = work.job === "loop" && work.source.from === "files" ? work.source.path : undefined;
  const dirty = uncommitted.filter((path) => !backlog || !`${path}/`.startsWith(`${backlog}/`));
  if (work.job !== "loop" || resumes || dirty.length === 0) return;
  throw new UsageError("the loop does not start on a mounted tree with uncommitted changes", {
    detail: list(dirty, 10),
    remedy: "It would commit them as the agent's, or roll them back. Commit or stash them first.",
  });
}
