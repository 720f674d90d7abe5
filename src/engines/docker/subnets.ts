import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { networkInterfaces } from "node:os";
import ipaddr from "ipaddr.js";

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
