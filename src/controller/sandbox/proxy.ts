import { SandboxError } from "../../base/errors.js";
import { type ProxyLogEntry, parseLogEntry } from "../../egress/access-log.js";
import type { Rule } from "../../egress/rule.js";
import type { ProxyControl } from "../../engines/engine.js";
import type { Sandbox } from "./sandbox.js";

export async function openProxy({ engine, identity, name }: Sandbox): Promise<ProxyControl> {
  const proxy = await engine.openProxy(identity);
  if (proxy) return proxy;
  throw new SandboxError(`the proxy of ${name} is down`, { remedy: `Start it: sandbox up ${name}` });
}

/** Widens a running proxy's allowlist, for as long as the sandbox exists. Open connections go on. */
export async function allowRules(sandbox: Sandbox, rules: Rule[]): Promise<void> {
  await (await openProxy(sandbox)).configure({ allow: rules });
}

/** What the proxy has allowed and refused, oldest first. `isWanted` spares the parsing of other lines. */
export async function* readProxyEntries(
  { engine, identity }: Sandbox,
  isWanted: (line: string) => boolean = () => true,
): AsyncGenerator<ProxyLogEntry> {
  for await (const line of engine.proxyLog(identity)) {
    const decision = isWanted(line) ? parseLogEntry(line) : undefined;
    if (decision) yield decision;
  }
}
