import { together } from "../../base/together.js";
import type { Observed, ProxyControl } from "../../engines/engine.js";
import type { SandboxSpec } from "../../engines/spec.js";
import { ensureImages } from "../images.js";
import type { LoadedProject } from "../load/project.js";
import type { Plan } from "../plan/plan.js";
import { checkCommands } from "./command-fault.js";
import { checkLocal, withTree } from "./mount/mount.js";
import { openProxy } from "./proxy.js";
import type { Sandbox } from "./sandbox.js";
import { type Content, headContent } from "./send/submodules-and-lfs.js";

/** A running sandbox whose proxy is not configured yet. `head` is what the host's HEAD names. */
export type Ensured = { spec: SandboxSpec; proxy: ProxyControl; head: Content };

/** Makes whatever the sandbox lacks, and leaves it running. No run may be going on. */
export async function ensureSandbox(
  sandbox: Sandbox,
  project: LoadedProject,
  plan: Plan,
  observed: Observed | undefined,
): Promise<Ensured> {
  const { engine, repository, emit } = sandbox;
  if (plan.mount) checkLocal(engine);
  if (!observed?.agent) await checkCommands(project, plan, emit);
  await together(ensureImages(engine, project, emit), sandbox.disconnect());
  const start = async (tree: SandboxSpec["tree"]) => {
    const spec = { ...plan.sandbox, tree };
    await engine.ensure(spec, emit);
    return spec;
  };
  // Git reads the repository while the containers start.
  const [spec, head] = await together(withTree(sandbox, plan, start), headContent(repository));
  const [proxy] = await together(openProxy(sandbox), sandbox.runner());
  return { spec, proxy, head };
}
