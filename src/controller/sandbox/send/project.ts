import { together } from "../../../base/together.js";
import type { SandboxSpec } from "../../../engines/spec.js";
import type { AgentEnvironment } from "../../../wire/spec.js";
import type { Plan } from "../../plan/plan.js";
import { shareTree } from "../mount/mount.js";
import type { BasicSandbox, Sandbox } from "../sandbox.js";
import { sendExtensions } from "./extensions.js";
import { headContent, type RepositoryStates } from "./submodules-and-lfs.js";
import { sentPaths } from "./upload.js";
import { ensureWorkspace } from "./workspace.js";

/** Sends the agent's environment, the repository, and the user's skills and plugins. None of it needs the network. */
export async function sendProject(sandbox: Sandbox, plan: Plan, spec: SandboxSpec, proxyCa: string): Promise<void> {
  const sides = await sendEnvironment(sandbox, plan.surroundings, proxyCa);
  if (spec.tree) await shareTree(sandbox, plan, spec, sides);
  else await ensureWorkspace(sandbox, { sent: sentPaths(plan.spec), withChanges: plan.withChanges }, sides);
  await sendExtensions(sandbox, plan.extensions, sides.inventory.extensions);
}

/** Sends the agent's environment, and returns what the sandbox and this machine each have of the repository. */
export async function sendEnvironment(
  sandbox: BasicSandbox,
  planned: AgentEnvironment,
  proxyCa: string,
): Promise<RepositoryStates> {
  const environment = { ...planned, cas: [...planned.cas, proxyCa] };
  const runner = await sandbox.runner();
  const [inventory, head] = await together(runner.ask("prepare", { environment }), headContent(sandbox.repository));
  return { inventory, head };
}
