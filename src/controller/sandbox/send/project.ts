import { tarStream } from "../../../base/archive.js";
import { explain, SandboxError } from "../../../base/errors.js";
import { list } from "../../../base/format.js";
import { together } from "../../../base/together.js";
import type { FoundExtensions } from "../../../config/extensions.js";
import type { Inventory } from "../../../wire/replies.js";
import type { AgentEnvironment } from "../../../wire/spec.js";
import type { Secrets } from "../../load/walls.js";
import type { Plan } from "../../plan/plan.js";
import type { Ensured } from "../ensure.js";
import { shareTree } from "../mount/mount.js";
import type { BasicSandbox, Sandbox } from "../sandbox.js";
import { sentPaths, upload } from "./upload.js";
import { ensureWorkspace } from "./workspace.js";

/** Sends the proxy its policy, and the runner the agent's environment, the repository and the user's extensions. */
export async function sendProject(sandbox: Sandbox, plan: Plan, { policy }: Secrets, ensured: Ensured): Promise<void> {
  // Nothing that the runner is sent needs the network, so it goes in while Squid starts.
  await together(ensured.proxy.configure({ policy }), sendToRunner(sandbox, plan, ensured));
}

async function sendToRunner(sandbox: Sandbox, plan: Plan, { spec, proxy, head }: Ensured): Promise<void> {
  const inventory = await sendEnvironment(sandbox, plan.environment, proxy.keys.ca);
  const states = { inventory, head };
  if (spec.tree) await shareTree(sandbox, plan, spec, states);
  else await ensureWorkspace(sandbox, { sent: sentPaths(plan.run), withChanges: plan.withChanges }, states);
  await sendExtensions(sandbox, plan.extensions, inventory.extensions);
}

/** Sends the agent's environment, and returns what the sandbox already has. */
export async function sendEnvironment(
  sandbox: BasicSandbox,
  planned: AgentEnvironment,
  proxyCa: string,
): Promise<Inventory> {
  const environment = { ...planned, cas: [...planned.cas, proxyCa] };
  return (await sandbox.runner()).ask("prepare", { environment });
}

/** Copies in the user's skills and plugins, if they differ from those of the hash `placed`. A run can go without. */
async function sendExtensions(sandbox: Sandbox, found: FoundExtensions, placed: string | undefined) {
  const { extensions, members, names, warnings } = found;
  for (const text of warnings) sandbox.warn(text);
  if (placed ? placed === extensions.hash : members.length === 0) return;
  try {
    await upload(sandbox, "extensions", { extensions }, tarStream(members));
  } catch (error) {
    if (!(error instanceof SandboxError)) throw error;
    return sandbox.warn(`your skills and plugins were not copied in: ${explain(error)}`);
  }
  if (names.length > 0) sandbox.inform(`copied in your skills and plugins: ${list(names, 8)}`);
}
