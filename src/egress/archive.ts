import { buffer } from "node:stream/consumers";
import { pack } from "tar-stream";
import { type EgressPolicy, grantOf } from "./policy.js";
import { parseRule } from "./rule.js";
import { type ProxyInstance, renderSquidConfig } from "./squid.js";

/** What proxy/bin/proxy-apply reads. `allowed` holds the rules that were added to the policy. */
export function proxyArchive(policy: EgressPolicy, allowed: string[], site: ProxyInstance): Promise<Buffer> {
  const grants = [...policy.grants, ...allowed.map((rule) => grantOf(parseRule(rule)))];
  const files = {
    "squid.conf": renderSquidConfig({ ...policy, grants }, site),
    "origins.pem": policy.cas.join(""),
    "policy.json": JSON.stringify(policy),
    allowed: allowed.join("\n"),
    revision: site.revision,
  };
  const entries = pack();
  for (const [name, content] of Object.entries(files)) entries.entry({ name, mode: 0o600 }, content);
  entries.finalize();
  return buffer(entries);
}
