import { createHash, randomInt } from "node:crypto";
import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { networkInterfaces } from "node:os";
import ipaddr from "ipaddr.js";
import { SandboxError } from "../../base/errors.js";
import { isSubnetTaken } from "./client/networks.js";

/** Each holds 2,048 subnets. The last is set aside for benchmarks, so no LAN should have it. */
const POOLS = ["10.213", "172.30", "192.168", "198.19"];
const TRIES_PER_POOL = 32;
/** A subnet of 32 addresses has room for the most workers that a sandbox can have. */
const PREFIX = 27;

/** Subnets for a network of this name that overlap none of these ranges, best first. The order is stable. */
export function freeSubnets(name: string, taken: string[]): string[] {
  const ranges = taken.filter((range) => ipaddr.IPv4.isValidCIDR(range)).map((range) => ipaddr.IPv4.parseCIDR(range));
  const candidates = POOLS.flatMap((pool) =>
    Array.from({ length: TRIES_PER_POOL }, (_, attempt) => {
      const random = createHash("sha256").update(`${name} ${attempt}`).digest();
      return `${pool}.${random.readUInt8(0)}.${random.readUInt8(1) & -(2 ** (32 - PREFIX))}`;
    }),
  );
  const overlaps = (start: ipaddr.IPv4) => ranges.some(([base, bits]) => start.match(base, Math.min(bits, PREFIX)));
  return candidates.filter((start) => !overlaps(ipaddr.IPv4.parse(start))).map((start) => `${start}/${PREFIX}`);
}

/** This machine's LANs and, on Linux, what its VPNs route. */
export async function hostRanges(): Promise<string[]> {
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
      if (!isSubnetTaken(error)) throw error;
    }
  }
  throw new SandboxError("Docker networks take up all of 203.0.113.0/24 and 192.0.2.0/24", {
    remedy: "Remove those that you no longer need: docker network ls",
  });
}
