import { domainToASCII } from "node:url";
import ipaddr from "ipaddr.js";
import { parse } from "tldts";

/** A host name, `*.name` for all below it, or an IPv4 address. */
export const HOST_PATTERN = /^(?=.{1,253}$)(\*\.)?[a-z0-9_][a-z0-9_-]{0,62}(\.[a-z0-9_][a-z0-9_-]{0,62})*$/;

export function isAddress(host: string): boolean {
  return ipaddr.IPv4.isValidFourPartDecimal(host);
}

export function isPrivateAddress(host: string): boolean {
  const ranges = ["private", "carrierGradeNat", "linkLocal"];
  return isAddress(host) && ranges.includes(ipaddr.IPv4.parse(host).range());
}

export function isLoopback(host: string): boolean {
  if (isAddress(host)) return ["loopback", "unspecified"].includes(ipaddr.IPv4.parse(host).range());
  return host === "localhost" || host.endsWith(".localhost") || host === "[::1]";
}

export function isWildcard(host: string): boolean {
  return host.startsWith("*.");
}

/** Whether every name that `inner` stands for is one that `outer` stands for. */
export function coversHost(outer: string, inner: string): boolean {
  return outer === inner || (isWildcard(outer) && inner.endsWith(outer.slice(1)));
}

/** Normalizes a host for a rule, or says why it cannot be in one. */
export function readHost(typed: string): { host: string } | { problem: string } {
  if (/^[*.]+$/.test(typed)) return { problem: "it would open every host" };
  const [, below = "", rest = ""] = /^(\*?\.)?(.*?)\.?$/s.exec(typed) ?? [];
  if (rest.includes("*")) return { problem: "a * may only stand for the first part of a name, as in *.example.com" };
  const name = /[%\\?#\s]/.test(rest) ? "" : domainToASCII(rest);
  const host = below ? `*.${name}` : name;
  // A URL parser reads "10.1" and "0x7f000001" as addresses, which is never what was meant.
  if (!HOST_PATTERN.test(host) || (isAddress(name) && host !== rest)) return { problem: "that is not a host name" };
  if (isLoopback(name)) return { problem: "inside the sandbox, that is the sandbox itself, and needs no rule" };
  if (below && isSharedSuffix(name)) return { problem: `it would open every site under ${name}, whoever owns it` };
  return { host };
}

/** Whether anyone can get a name below this one: `com`, `co.uk`, `github.io`. */
function isSharedSuffix(name: string): boolean {
  const { publicSuffix, isIcann, isPrivate } = parse(name, { allowPrivateDomains: true });
  // GitHub alone hands out the names below this one, although the list of suffixes has it.
  if (name === "githubusercontent.com") return false;
  return publicSuffix === name && Boolean(isIcann || isPrivate || !name.includes("."));
}

/** The engine's own machine, as containers name it. */
export const ENGINE_HOST = "host.docker.internal";

/** Whether real hosts end in this name, as they do in `app` and `dev`. */
export function isTopLevelDomain(name: string): boolean {
  const { publicSuffix, isIcann } = parse(name);
  return publicSuffix === name && isIcann === true;
}
