import type { Emit } from "../../base/progress.js";
import { together } from "../../base/together.js";
import { ENGINE_HOST } from "../../egress/host.js";
import type { EngineFacts, ProxyControl } from "../../engines/engine.js";
import { sizeResources } from "../../engines/resources.js";
import type { ProxySpec, SandboxSpec } from "../../engines/spec.js";
import { ensureImages } from "../images.js";
import type { Plan } from "../plan/plan.js";
import { commandFault } from "./command-fault.js";
import { observe } from "./find.js";
import { warnIfMemoryIsShort } from "./memory-warning.js";
import { checkLocal, withTree } from "./mount/mount.js";
import { openProxy } from "./proxy.js";
import type { Sandbox } from "./sandbox.js";

/** Makes whatever the sandbox lacks, and leaves it running. Its proxy is not configured yet. No run may be going on. */
export async function ensureSandbox(sandbox: Sandbox, plan: Plan): Promise<{ spec: SandboxSpec; proxy: ProxyControl }> {
  const { engine, emit } = sandbox;
  if (plan.mount) checkLocal(engine);
  await checkCommands(sandbox, plan);
  const [facts] = await together(engine.facts(), ensureImages(engine, plan, emit));
  await sandbox.disconnect();
  const spec = await withTree(sandbox, plan, async (tree) => {
    const spec = { ...sandboxSpec(plan, facts, emit), tree };
    await engine.ensure(spec, emit);
    return spec;
  });
  const [proxy] = await Promise.all([openProxy(sandbox), sandbox.runner(), warnIfMemoryIsShort(sandbox, facts)]);
  return { spec, proxy };
}

export function sandboxSpec(plan: Plan, facts: EngineFacts, emit: Emit): SandboxSpec {
  return {
    identity: plan.identity,
    projectPath: plan.repository.root,
    agent: { image: plan.images.agent.tag, limits: sizeResources(plan, facts, emit), loopbackHosts: plan.localHosts },
    proxy: proxySpec(plan),
  };
}

export function proxySpec({ images, walls }: Plan): ProxySpec {
  const { grants, parent, webhooks = [] } = walls.policy;
  const reachesEngineHost = [parent, ...grants, ...webhooks].some((target) => target?.host === ENGINE_HOST);
  return { image: images.proxy.tag, uplink: walls.uplink, reachesEngineHost };
}

/** A sandbox that exists has files of its own, and `setup` may make any. The runner looks again after setup. */
async function checkCommands(sandbox: Sandbox, plan: Plan): Promise<void> {
  const fault = await commandFault(plan);
  if (!fault || (await observe(sandbox))?.agent) return;
  if (!plan.hasOwnSetup) throw fault;
  sandbox.emit({ type: "warning", text: `${fault.message}. The run will end after setup, unless setup changes that` });
}
