import { unescape as percentDecode } from "node:querystring";
import ipaddr from "ipaddr.js";
import { UsageError } from "../../base/errors.js";
import type { HostProxy } from "../../base/host-proxy.js";
import { ENGINE_HOST, HOST_PATTERN, isAddress, isLoopback } from "../../egress/host.js";
import type { Parent } from "../../egress/policy.js";

export function parentOf({ http, https = http, no = "" }: HostProxy = {}): Parent | undefined {
  const exceptions = no.toLowerCase().split(/[\s,]+/);
  if (!https || exceptions.includes("*")) return undefined;
  const address = https.includes("://") ? https : `http://${https}`;
  const url = URL.parse(address);
  const host = url && isLoopback(url.hostname) ? ENGINE_HOST : url?.hostname;
  if (!url || !host || !/^https?:$/.test(url.protocol) || !HOST_PATTERN.test(host)) {
    throw new UsageError("cannot use the proxy in HTTPS_PROXY", {
      remedy: "Write it as http://host:port or http://name:password@host:port. SOCKS is not supported.",
    });
  }
  const tls = url.protocol === "https:";
  const names = exceptions.map((entry) => entry.replace(/^\*?\.|:\d+$/g, ""));
  return {
    host,
    port: Number(url.port || (tls ? 443 : 80)),
    tls,
    ...(url.username && { login: { user: percentDecode(url.username), password: percentDecode(url.password) } }),
    directDomains: names.filter((name) => HOST_PATTERN.test(name) && !isAddress(name)),
    directRanges: names
      .map((name) => (isAddress(name) ? `${name}/32` : name))
      .filter((range) => ipaddr.IPv4.isValidCIDRFourPartDecimal(range)),
  };
}
