import { createHash, randomInt } from "node:crypto";
import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { networkInterfaces } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import ipaddr from "ipaddr.js";
import { messageOf, SandboxError } from "../../base/errors.js";
import type { Identity } from "../spec.js";
import type { DockerClient } from "./client/connection.js";
import { createSealedNetwork, listNetworks, type Network } from "./client/networks.js";
import { partLabels, partName } from "./labels.js";

export type SandboxNetwork = { id: string; name: string; subnet: string; proxyAddress: string; agentAddress: string };

const ATTEMPTS = 10;

/** The sandbox's own network: internal, with no gateway, and with fixed addresses for its two containers. */
export async function ensureNetwork(client: DockerClient, identity: Identity): Promise<SandboxNetwork> {
  const name = partName(identity, "network");
  const tried: string[] = [];
  for (let attempt = 0; attempt < ATTEMPTS; attempt++) {
    const networks = await listNetworks(client);
    const found = networks.find((network) => network.name === name);
    if (found) return describe(found);

    const taken = [...networks.flatMap(({ subnets }) => subnets), ...(await hostRanges()), ...tried];
    const [subnet] = freeSubnets(name, taken);
    if (!subnet) break;
    tried.push(subnet);
    // A second `up` of this sandbox picks the same subnet. It loses here, and then finds the winner's network.
    if (!(await createSealedNetwork(client, { name, subnet, labels: partLabels(identity, "network") })))
      await sleep(300);
  }
  throw new SandboxError("cannot find a free subnet for the sandbox's network", {
    remedy: "Remove networks that are no longer used: docker network ls",
  });
}

export async function findNetwork(client: DockerClient, identity: Identity): Promise<SandboxNetwork | undefined> {
  const found = (await listNetworks(client)).find(({ name }) => name === partName(identity, "network"));
  return found && describe(found);
}

function describe({ id, name, subnets: [subnet], isSealed }: Network): SandboxNetwork {
  if (!subnet || !isSealed) {
    throw new SandboxError(`the network ${name} has a way out, so it is not the one that sandbox made`, {
      remedy: `Run sandbox down, then: docker network rm ${name}`,
    });
  }
  const address = (offset: number) => subnet.replace(/(\d+)\/\d+$/, (_, last) => `${Number(last) + offset}`);
  return { id, name, subnet, proxyAddress: address(2), agentAddress: address(3) };
}

/** Each holds 8,192 subnets of eight addresses. The last is set aside for benchmarks, so no LAN should have it. */
const POOLS = ["10.213", "172.30", "192.168", "198.19"];
const TRIES_PER_POOL = 32;

/** Subnets for a network of this name that overlap none of these ranges, best first. The order is stable. */
export function freeSubnets(name: string, taken: string[]): string[] {
  const ranges = taken.filter((range) => ipaddr.IPv4.isValidCIDR(range)).map((range) => ipaddr.IPv4.parseCIDR(range));
  const candidates = POOLS.flatMap((pool) =>
    Array.from({ length: TRIES_PER_POOL }, (_, attempt) => {
      const random = createHash("sha256").update(`${name} ${attempt}`).digest();
      return `${pool}.${random.readUInt8(0)}.${random.readUInt8(1) & 0xf8}`;
    }),
  );
  const overlaps = (start: ipaddr.IPv4) => ranges.some(([base, bits]) => start.match(base, Math.min(bits, 29)));
  return candidates.filter((start) => !overlaps(ipaddr.IPv4.parse(start))).map((start) => `${start}/29`);
}

/** This machine's LANs and, on Linux, what its VPNs route. */
async function hostRanges(): Promise<string[]> {
  const own = Object.values(networkInterfaces()).flatMap((all = []) => all.flatMap(({ cidr }) => cidr ?? []));
  const table = "/proc/net/route";
  return [...own, ...(existsSync(table) ? parseRoutes(await readFile(table, "utf8")) : [])];
}

export function parseRoutes(table: string): string[] {
  const address = (hex: string) => new ipaddr.IPv4([...Buffer.from(hex, "hex").reverse()]);
  return [...table.matchAll(/^\S+\s+([0-9A-F]{8})(?:\s+\S+){5}\s+([0-9A-F]{8})/gm)].flatMap(
    ([, to = "", mask = ""]) => {
      const bits = address(mask).prefixLengthFromSubnetMask() ?? 0;
      // A default route, or the two halves with which a VPN replaces it, covers everything and so says nothing.
      return bits < 8 ? [] : [`${address(to)}/${bits}`];
    },
  );
}

/** Reserved for documentation: no real host is in them, yet the proxy does not refuse them as private. */
const RANGES = ["203.0.113", "192.0.2"];
const SUBNETS = RANGES.flatMap((range) => Array.from({ length: 16 }, (_, index) => `${range}.${index * 16}/28`));

/** Calls `create` with one small documentation subnet after another, until the engine finds no overlap. */
export async function onFreeSubnet<T>(create: (subnet: string) => Promise<T>): Promise<T> {
  const start = randomInt(SUBNETS.length);
  for (const subnet of [...SUBNETS.slice(start), ...SUBNETS.slice(0, start)]) {
    try {
      return await create(subnet);
    } catch (error) {
      if (!/overlap/i.test(messageOf(error))) throw error;
    }
  }
  throw new SandboxError("Docker networks take up all of 203.0.113.0/24 and 192.0.2.0/24", {
    remedy: "Remove those that you no longer need: docker network ls",
  });
}
