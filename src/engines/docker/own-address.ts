import { networkInterfaces } from "node:os";
import ipaddr from "ipaddr.js";
import type { Emit } from "../../base/progress.js";
import type { Identity } from "../spec.js";
import type { DockerClient } from "./client/connection.js";
import { listNetworks } from "./client/networks.js";
import { sandboxLabels } from "./labels.js";

/** This machine's IPv4 addresses, but for loopback. */
export function ownAddresses(): { name: string; address: string }[] {
  return Object.entries(networkInterfaces()).flatMap(([name, all = []]) =>
    all.filter(({ family, internal }) => family === "IPv4" && !internal).map(({ address }) => ({ name, address })),
  );
}

/**
 * Only the sandbox's containers may have an address in its subnets. OrbStack gives the Mac one in those of Docker's
 * networks. A remote engine's subnet is another network, even where it has the same numbers.
 */
export async function findOwnAddress(client: DockerClient, identity: Identity) {
  const networks = client.isLocal ? await listNetworks(client, sandboxLabels(identity)) : [];
  const subnets = networks.flatMap(({ isSealed, subnets }) => (isSealed ? subnets : []));
  const [own] = subnets.flatMap((subnet) =>
    ownAddresses()
      .filter(({ address }) => ipaddr.IPv4.parse(address).match(ipaddr.IPv4.parseCIDR(subnet)))
      .map((found) => ({ ...found, subnet })),
  );
  if (!own) return undefined;
  return {
    problem: `this machine has the address ${own.address} (${own.name}) in the sandbox's subnet ${own.subnet}`,
    remedy:
      "On OrbStack, run: orb config set network_bridge false\n" +
      "Elsewhere, take that address away, or fetch the work and make a sandbox of another name.",
  };
}

export async function warnOfOwnAddress(client: DockerClient, identity: Identity, emit: Emit): Promise<void> {
  const own = await findOwnAddress(client, identity);
  if (!own) return;
  const danger = "The agent may reach every service of this machine, past the proxy. Do not leave it alone here.";
  emit({ type: "warning", text: `THE WALLS MAY BE OPEN: ${own.problem}\n${danger}\n${own.remedy}` });
}
