import { count, list } from "../../../base/format.js";
import { together } from "../../../base/together.js";
import { isAncestor } from "../../../git/git.js";
import { sandboxRef } from "../../../git/names.js";
import { commitsMissing, packHistory } from "../../../git/pack.js";
import { commitChanges, uncommittedPaths } from "../../../git/uncommitted.js";
import type { Inventory } from "../../../wire/replies.js";
import { noteBase } from "../import-work.js";
import type { BasicSandbox } from "../sandbox.js";
import { type RepositoryStates, sendContent } from "./submodules-and-lfs.js";
import { upload } from "./upload.js";

type Workspace = NonNullable<Inventory["workspace"]>;

/** `sent` are the files that go in by another way, as they are on disk. */
type Sending = { sent: string[]; withChanges: boolean };

/** Makes the private clone, or brings it up to date where that is a fast-forward. No run may be going on. */
export async function ensureWorkspace(
  sandbox: BasicSandbox,
  { sent, withChanges }: Sending,
  states: RepositoryStates,
): Promise<void> {
  const { workspace } = states.inventory;
  const head = states.head.commit;
  const untouched = workspace?.head === workspace?.base ? workspace?.base : undefined;
  const wanted = withChanges ? await commitChanges(sandbox.repository, { head, sent, untouched }) : head;

  const leftOut = async () => (withChanges ? [] : uncommittedPaths(sandbox.repository));
  const [base, paths] = workspace
    ? [await catchUp(sandbox, workspace, { head, wanted })]
    : await together(clone(sandbox, wanted), leftOut());
  if (base !== workspace?.base) {
    await noteBase(sandbox.repository, sandbox.name, base);
    if (wanted !== head) sandbox.inform(`your uncommitted changes went in as commit ${base.slice(0, 7)}`);
    noteChanges(sandbox, paths ?? (await leftOut()));
  }
  await sendContent(sandbox, base, states);
}

export async function clone(sandbox: BasicSandbox, head: string): Promise<string> {
  const { repository, branch } = sandbox;
  const { shallow, ...pack } = await packHistory(repository, head);
  await upload(sandbox, "clone", { head, shallow, branch, follows: repository.branch }, pack);
  return head;
}

/** Gives the workspace's base, new or old. */
async function catchUp(
  sandbox: BasicSandbox,
  workspace: Workspace,
  { head, wanted }: { head: string; wanted: string },
): Promise<string> {
  const { repository, name } = sandbox;
  const { base, head: at = base } = workspace;
  if (wanted === base || (await isAncestor(repository, wanted, at))) return base;
  const branch = repository.branch ?? "HEAD";
  const behind = await commitsMissing(repository, head, [base, at, sandboxRef(name, "head")]);

  const refused = await fastForward(sandbox, workspace, wanted);
  if (!refused) {
    if (behind > 0) sandbox.inform(`brought up to date with ${branch}: ${count(behind, "new commit")}`);
    return wanted;
  }
  const lacks = [
    ...(behind > 0 ? [`is ${count(behind, "commit")} behind ${branch}`] : []),
    ...(wanted === head ? [] : ["lacks your uncommitted changes"]),
  ];
  const text = `this sandbox ${lacks.join(" and ")}, and stays so: ${refused}`;
  if (lacks.length > 0) sandbox.warn(text);
  return base;
}

async function fastForward(sandbox: BasicSandbox, { head: at, follows }: Workspace, head: string) {
  const { repository, branch: own } = sandbox;
  if (repository.branch !== follows && repository.branch !== own) return `it follows ${follows ?? "a detached HEAD"}`;
  if (!at || !(await isAncestor(repository, at, head))) {
    return `it has commits that you lack. Merge ${own} and run \`up\` again, or use another name`;
  }
  const { shallow, ...pack } = await packHistory(repository, head, at);
  return upload(sandbox, "advance", { head, shallow }, pack);
}

function noteChanges(sandbox: BasicSandbox, paths: string[]): void {
  if (paths.length === 0) return;
  const text = `uncommitted changes stay on this machine unless you give --with-changes: ${list(paths, 5)}. The backlog, the prompt and \`carry:\` files go in as they are`;
  sandbox.warn(text);
}
