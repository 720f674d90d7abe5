import type { ProxyLogEntry } from "../../../egress/access-log.js";
import { formatAddress, type NetworkFault, networkFaults } from "../../../egress/network-faults.js";
import type { Context } from "../member/context.js";
import { proxyFault } from "../monitor/proxy.js";
import { runCommand } from "../process/command.js";

const MOST_PROBES = 4;
const PROBE_SECONDS = 10;

/** What was wrong with the network while a step ran, given the proxy's decisions in that time. */
export async function diagnoseNetwork(context: Context, decisions: ProxyLogEntry[]): Promise<NetworkFault[]> {
  const down = await proxyFault();
  if (down) return [{ cause: down, remedy: "Nothing can leave the sandbox until then." }];
  // The log does not say what became of a tunnel that the proxy only passes on, so the last ones are tried again.
  const known = new Set(decisions.filter(({ reason, error }) => reason !== "tunnel" || error).map(formatAddress));
  const tunnels = decisions.filter((decision) => decision.scheme === "https" && !known.has(formatAddress(decision)));
  const probed = await Promise.all(tunnels.slice(-MOST_PROBES).map((tunnel) => probe(context, tunnel)));
  return networkFaults([...decisions, ...probed]);
}

async function probe({ signal }: Context, tunnel: ProxyLogEntry): Promise<ProxyLogEntry> {
  const options = ["--disable", "--silent", "--show-error", "--globoff", "--head", "--output", "/dev/null"];
  const { output } = await runCommand({
    argv: ["/usr/bin/curl", ...options, "--max-time", `${PROBE_SECONDS}`, `https://${formatAddress(tunnel)}/`],
    timeout: 2 * PROBE_SECONDS * 1000,
    signal,
  });
  if (output.startsWith("curl: (60)")) return { ...tunnel, error: "ERR_SECURE_CONNECT_FAIL" };
  // Squid closes a tunnel whose host it cannot connect to, or keeps silent while it tries.
  const isUnreachable = /^curl: \((28\)|35\).*(unexpected eof|SSL_ERROR_SYSCALL|reset by peer))/.test(output);
  return isUnreachable ? { ...tunnel, error: "ERR_CONNECT_FAIL" } : tunnel;
}
