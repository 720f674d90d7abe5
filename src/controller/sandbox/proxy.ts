import { SandboxError } from "../../base/errors.js";
import type { Rule } from "../../egress/rule.js";
import type { Engine } from "../../engines/docker/client/connection.js";
import { findContainer } from "../../engines/docker/client/containers.js";
import { type Identity, partName } from "../../engines/docker/labels.js";
import { findNetwork } from "../../engines/docker/network.js";
import { ensureProxyContainer, type ProxyPlan } from "../../engines/docker/proxy-container.js";
import { type Change, configureProxy, type ProxyKeys } from "../../engines/docker/proxy-control.js";

/** Returns once the proxy listens and enforces these walls. Its two volumes must exist. */
export async function ensureProxy(engine: Engine, plan: ProxyPlan, onKeys?: Change["onKeys"]): Promise<ProxyKeys> {
  await ensureProxyContainer(engine, plan);
  return configureProxy(engine, plan.identity, { network: plan.network, policy: plan.walls.policy, onKeys });
}

/** The same, with the keys ahead of the rest, for a caller that can use them while Squid starts. */
export function startProxy(engine: Engine, plan: ProxyPlan) {
  let onKeys: Change["onKeys"];
  const early = new Promise<ProxyKeys>((resolve) => {
    onKeys = resolve;
  });
  const serving = ensureProxy(engine, plan, onKeys);
  return { serving, keys: () => Promise.race([early, serving]) };
}

/** Widens a running proxy's allowlist, for as long as the sandbox exists. Open connections go on. */
export async function allowRules(engine: Engine, identity: Identity, rules: Rule[]): Promise<void> {
  const [proxy, network] = await Promise.all([
    findContainer(engine, partName(identity, "proxy")),
    findNetwork(engine, identity),
  ]);
  if (!proxy?.running || !network) {
    throw new SandboxError(`the proxy of ${identity.name} is down`, {
      remedy: `Start it: sandbox up ${identity.name}`,
    });
  }
  await configureProxy(engine, identity, { network, allow: rules });
}
