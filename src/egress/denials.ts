import { canBeAllowed, type ProxyLogEntry, ruleFor } from "./access-log.js";

/** The refusals for one host. `last` is in milliseconds since the epoch, and `rules` would allow the requests. */
export type Denial = { host: string; count: number; last: number; reasons: string[]; rules: string[] };

const MOST_RULES = 5;

/** The refusals among these decisions by host, the most frequent first. */
export async function countDenials(entries: AsyncIterable<ProxyLogEntry>): Promise<Denial[]> {
  const hosts = new Map<string, Denial>();
  for await (const entry of entries) {
    if (entry.allowed) continue;
    const { host, time, reason } = entry;
    const { count = 0, reasons = [], rules = [] } = hosts.get(host) ?? {};
    const allowing = canBeAllowed(entry) ? [ruleFor(entry)] : [];
    hosts.set(host, {
      host,
      count: count + 1,
      last: time,
      reasons: [...new Set([...reasons, reason])],
      rules: [...new Set([...rules, ...allowing])].slice(0, MOST_RULES),
    });
  }
  return [...hosts.values()].sort((a, b) => b.count - a.count || a.host.localeCompare(b.host));
}
