import { randomUUID } from "node:crypto";
import { count } from "../../../base/format.js";
import { together } from "../../../base/together.js";
import { findContained } from "../../../git/contained.js";
import { commitOf, isAncestor } from "../../../git/git.js";
import { commitsMissing, packHistory } from "../../../git/pack.js";
import { carryChanges, withoutChanges } from "../../../git/uncommitted.js";
import type { SyncRequest } from "../../../wire/branch-request.js";
import type { Inventory } from "../../../wire/replies.js";
import { fetchWork } from "../fetch.js";
import type { BasicSandbox } from "../sandbox.js";
import { contentOf, sendContent, sendContentToMembers } from "./submodules-and-lfs.js";
import { upload } from "./upload.js";

export type Workspace = NonNullable<Inventory["workspace"]>;

/** A commit of the user's, and the branch that it is on. A detached HEAD is on none. */
export type UserCommit = { commit: string; branch: string | undefined };

/** With neither field, the sandbox has the commit already. `stays` is the reason why it cannot have it. */
export type SyncOffer = { request?: SyncRequest; stays?: string };

/** Sends the commits that the sandbox lacks, and gives the request that has it take them. */
export async function offerSync(sandbox: BasicSandbox, workspace: Workspace, user: UserCommit): Promise<SyncOffer> {
  const { repository } = sandbox;
  const { base, good = base, follows, offered } = workspace;
  const isFollowed = user.branch === follows;
  // A commit that the user has taken back may still be on its way to the branch, and only a newer request stops it.
  const isTakenBack = isFollowed && offered !== undefined && !(await isAncestor(repository, offered, user.commit));
  if (user.commit === base && !isTakenBack) return {};
  if (!(await commitOf(repository, good))) await fetchWork(sandbox, "checked");
  const isOwnBranch = user.branch === sandbox.branch && follows !== sandbox.branch;
  const head = isFollowed ? await carryChanges(repository, base, user.commit) : user.commit;
  const hasBase = await isAncestor(repository, base, head);
  // A followed branch that has lost the base was reset, and the sandbox has to lose those commits too.
  if (!isTakenBack && (hasBase || !isFollowed) && (await isAncestor(repository, head, good))) return {};
  if (!isFollowed && !isOwnBranch) return { stays: `it follows ${follows ?? "a detached HEAD"}` };
  if (isOwnBranch && !hasBase) return { stays: `${sandbox.branch} lacks commits of yours that the sandbox rests on` };

  const stays = await sendCommits(sandbox, workspace, head);
  if (stays) return { stays };
  const contained = await findContained(repository, { tip: good, base }, head);
  const branch = user.branch ?? "HEAD";
  const commit = await withoutChanges(repository, head);
  const keepsBase = isOwnBranch || undefined;
  return { request: { do: "sync", id: randomUUID(), head, commit, branch, contained, keepsBase } };
}

/** Gives the coordinator a commit's history. Returns its reason, if it would not take it. */
export async function sendCommits(sandbox: BasicSandbox, { base, good = base }: Workspace, head: string) {
  const known = await Promise.all([base, good].map((commit) => commitOf(sandbox.repository, commit)));
  const { shallow, ...pack } = await packHistory(sandbox.repository, head, ...known);
  return upload(sandbox, "commits", { head, shallow }, pack);
}

/** Sends each member the submodules and LFS objects that a commit names, before it is asked to check that out. */
export async function sendNamedContent(sandbox: BasicSandbox, commit: string): Promise<void> {
  const [inventory, head] = await together(
    (await sandbox.runner()).ask("inventory", {}),
    contentOf(sandbox.repository, commit),
  );
  await sendContent(sandbox, commit, { inventory, head });
  await sendContentToMembers(sandbox, commit, head);
}

/** `head` is the user's last real commit, which is not the offered one where uncommitted changes are on top. */
export async function warnOfStaying(
  { repository, emit }: BasicSandbox,
  { base, good = base }: Workspace,
  { commit, branch = "HEAD", head = commit }: UserCommit & { head?: string },
  why: string,
): Promise<void> {
  const behind = await commitsMissing(repository, head, [base, good]);
  const lacks = [
    ...(behind > 0 ? [`is ${count(behind, "commit")} behind ${branch}`] : []),
    ...(commit === head ? [] : ["lacks your uncommitted changes"]),
  ];
  if (lacks.length > 0) emit({ type: "warning", text: `this sandbox ${lacks.join(" and ")}, and stays so: ${why}` });
}
