import { canBeAllowed, type ProxyLogEntry, ruleFor } from "./access-log.js";

/** What was refused for one host. `last` is in milliseconds since the epoch; `rules` would free it. */
export type Denial = { host: string; count: number; last: number; reasons: string[]; rules: string[] };

const MOST_RULES = 5;

/** The refusals among these decisions by host, the most frequent first. */
export async function countDenials(decisions: AsyncIterable<ProxyLogEntry>): Promise<Denial[]> {
  const hosts = new Map<string, Denial>();
  for await (const decision of decisions) {
    if (decision.allowed) continue;
    const { host, time, reason } = decision;
    const { count = 0, reasons = [], rules = [] } = hosts.get(host) ?? {};
    const freeing = canBeAllowed(decision) ? [ruleFor(decision)] : [];
    hosts.set(host, {
      host,
      count: count + 1,
      last: time,
      reasons: [...new Set([...reasons, reason])],
      rules: [...new Set([...rules, ...freeing])].slice(0, MOST_RULES),
    });
  }
  return [...hosts.values()].sort((a, b) => b.count - a.count || a.host.localeCompare(b.host));
}
