import { list } from "../../../base/format.js";
import { together } from "../../../base/together.js";
import { packHistory } from "../../../git/pack.js";
import { commitChanges, uncommittedPaths } from "../../../git/uncommitted.js";
import type { SyncRequest } from "../../../wire/branch-request.js";
import type { Plan } from "../../plan/plan.js";
import { noteBase } from "../import-work.js";
import type { BasicSandbox } from "../sandbox.js";
import { type RepositoryStates, sendContent } from "./submodules-and-lfs.js";
import { offerSync, warnOfStaying } from "./sync.js";
import { sentPaths, upload } from "./upload.js";

/** `sent` are the files that go in by another way, as they are on disk. With `asItIs`, no sync is offered. */
type Sending = { sent: string[]; withChanges: boolean; asItIs?: boolean };

/** A job about the branch brings a request of its own. */
export function sendingOf({ run, withChanges }: Plan): Sending {
  return { sent: sentPaths(run), withChanges, asItIs: run.work.job === "branch" };
}

/** Makes the private clone, or gives the request that brings it up to date. No run may be going on. */
export async function ensureWorkspace(
  sandbox: BasicSandbox,
  { sent, withChanges, asItIs }: Sending,
  states: RepositoryStates,
): Promise<SyncRequest | undefined> {
  const { repository } = sandbox;
  const { workspace } = states.inventory;
  const head = states.head.commit;
  const commit = withChanges ? await commitChanges(repository, { head, sent, base: workspace?.base }) : head;
  const leftOut = async () =>
    withChanges ? [] : (await uncommittedPaths(repository)).filter((path) => !sent.includes(path));
  const noteSent = (paths: string[]) => noteChanges(sandbox, commit === head ? undefined : commit, paths);

  if (!workspace) {
    const [, paths] = await together(clone(sandbox, commit), leftOut());
    await noteBase(repository, sandbox.name, commit);
    noteSent(paths);
    await sendContent(sandbox, commit, states);
    return undefined;
  }
  const user = { commit, head, branch: repository.branch };
  const { request, stays } = asItIs ? {} : await offerSync(sandbox, workspace, user);
  if (stays) await warnOfStaying(sandbox, workspace, user, stays);
  if (request) noteSent(await leftOut());
  await sendContent(sandbox, request?.head ?? workspace.base, states);
  return request;
}

export async function clone(sandbox: BasicSandbox, head: string): Promise<string> {
  const { repository, branch } = sandbox;
  const { shallow, ...pack } = await packHistory(repository, head);
  await upload(sandbox, "clone", { head, shallow, branch, follows: repository.branch }, pack);
  return head;
}

function noteChanges(sandbox: BasicSandbox, commit: string | undefined, paths: string[]): void {
  if (commit) sandbox.emit({ type: "info", text: `your uncommitted changes went in as commit ${commit.slice(0, 7)}` });
  if (paths.length === 0) return;
  const text = `uncommitted changes stay on this machine unless you give --with-changes: ${list(paths, 5)}. The backlog, the prompt and \`carry:\` files go in as they are`;
  sandbox.warn(text);
}
