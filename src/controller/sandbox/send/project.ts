import { tarStream } from "../../../base/archive.js";
import { explain, SandboxError } from "../../../base/errors.js";
import { list } from "../../../base/format.js";
import type { Emit } from "../../../base/progress.js";
import { together } from "../../../base/together.js";
import type { FoundExtensions } from "../../../config/extensions.js";
import { commitOf } from "../../../git/git.js";
import type { SyncRequest } from "../../../wire/branch-request.js";
import { type MemberLink, memberName } from "../../../wire/members.js";
import type { Inventory } from "../../../wire/replies.js";
import type { AgentEnvironment } from "../../../wire/spec.js";
import type { Secrets } from "../../load/walls.js";
import type { Plan } from "../../plan/plan.js";
import type { Ensured } from "../ensure.js";
import { shareTree } from "../mount/mount.js";
import type { BasicSandbox, Sandbox } from "../sandbox.js";
import { type Content, sendContentToMembers } from "./submodules-and-lfs.js";
import { upload } from "./upload.js";
import { clone, ensureWorkspace, sendingOf } from "./workspace.js";
/**
 * Sends the proxy its policy, and each member the agent's environment, the repository and the user's extensions. Gives
 * the request for a sync, where the sandbox is behind.
 */
export async function sendProject(
  sandbox: Sandbox,
  plan: Plan,
  { policy }: Secrets,
  ensured: Ensured,
): Promise<SyncRequest | undefined> {
  const { proxy, head, members } = ensured;
  const inventory = sendEnvironment(sandbox, plan.environment, proxy.keys.ca);
  const base = inventory.then(({ workspace }) => firstCommit(sandbox, workspace?.base, head));
  // Nothing that the runners are sent needs the network, so it goes in while Squid starts.
  const [, sync, start] = await together(
    proxy.configure({ policy }),
    inventory.then((has) => sendToRunner(sandbox, plan, ensured, has)),
    base,
    ...members.map((link) => sendToMember(sandbox, link, plan, { proxyCa: proxy.keys.ca, base })),
  );
  if (members.length > 0) await sendContentToMembers(sandbox, sync?.head ?? start, head);
  return sync;
}

async function sendToRunner(sandbox: Sandbox, plan: Plan, { spec, head }: Ensured, inventory: Inventory) {
  const states = { inventory, head };
  let sync: SyncRequest | undefined;
  if (spec.tree) await shareTree(sandbox, plan, spec, states);
  else sync = await ensureWorkspace(sandbox, sendingOf(plan), states);
  const { names, warnings } = plan.extensions;
  for (const text of warnings) sandbox.emit({ type: "warning", text });
  if ((await sendExtensions(sandbox, plan.extensions, inventory, sandbox.emit)) && names.length > 0)
    sandbox.emit({ type: "info", text: `copied in your skills and plugins: ${list(names, 8)}` });
  return sync;
}

/** Another member is cloned at the coordinator's base or, in a new sandbox, at the host's HEAD. */
async function firstCommit({ repository }: Sandbox, base: string | undefined, head: Content): Promise<string> {
  return (base && base !== head.commit && (await commitOf(repository, base))) || head.commit;
}

/** Only a member's first clone comes from this machine. After that, the coordinator brings it commits. */
async function sendToMember(
  sandbox: Sandbox,
  { member, secret }: MemberLink,
  plan: Plan,
  { proxyCa, base }: { proxyCa: string; base: Promise<string> },
): Promise<void> {
  const handle = sandbox.member(member);
  const inventory = await sendEnvironment(handle, plan.environment, proxyCa, secret);
  if (!inventory.workspace) await clone(handle, await base);
  if (member !== "checker") await sendExtensions(handle, plan.extensions, inventory, sandbox.emit);
}

/** Sends the agent's environment, and returns what the member already has. */
export async function sendEnvironment(
  sandbox: BasicSandbox,
  planned: AgentEnvironment,
  proxyCa: string,
  secret?: string,
): Promise<Inventory> {
  const environment = { ...planned, cas: [...planned.cas, proxyCa] };
  return (await sandbox.runner()).ask("prepare", { environment, secret });
}

/** Copies in the user's skills and plugins where the worker's differ, and says whether it did. A run can go without. */
async function sendExtensions(
  worker: Sandbox,
  { extensions, members: files }: FoundExtensions,
  { extensions: placed }: Inventory,
  emit: Emit,
): Promise<boolean> {
  if (placed ? placed === extensions.hash : files.length === 0) return false;
  try {
    await upload(worker, "extensions", { extensions }, tarStream(files));
    return true;
  } catch (error) {
    if (!(error instanceof SandboxError)) throw error;
    const where = worker.which === 1 ? "in" : `to ${memberName(worker.which)}`;
    emit({ type: "warning", text: `your skills and plugins were not copied ${where}: ${explain(error)}` });
    return false;
  }
}
