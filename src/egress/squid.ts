import * as z from "zod";
import { tarOf } from "../base/archive.js";
import { SandboxError } from "../base/errors.js";
import { NOTIFIER_SCHEME } from "../wire/webhooks.js";
import { PROXY_PORT, runnerLogin } from "./access-log.js";
import { type EgressPolicy, egressPolicySchema, grantOf, type Parent } from "./policy.js";
import { parseRule } from "./rule.js";
import { hostRegex, type TargetLines, targetLines } from "./squid-target.js";
import { planTargets } from "./targets.js";

const hex = z.string().regex(/^[0-9a-f]+$/);
const addressesSchema = z.union([
  z.object({ proxyAddress: z.ipv4(), memberAddresses: z.array(z.ipv4()).min(1) }),
  // Each new pod has another address, so there this Perl script tells Squid which addresses are the members'.
  z.object({ memberHelper: z.string().regex(/^[\w/.-]+$/) }),
]);
const siteSchema = z.object({ runnerToken: hex, revision: hex }).and(addressesSchema);

export type ProxyAddresses = z.infer<typeof addressesSchema>;

const ICAP_SETTINGS = [
  "icap_enable on",
  "icap_persistent_connections off",
  // Otherwise Squid would give up on the service for minutes after a few failures.
  "icap_service_failure_limit -1",
  // Squid parses its own OPTIONS request as if the version were part of the URL, so `deny` would fail every push.
  // The rules and the origin both see the encoded URL, which a client could have sent anyway.
  "uri_whitespace encode",
];

/** What is particular to one proxy. It answers its own health check with the revision. */
export type ProxyInstance = z.infer<typeof siteSchema>;

/** The config that enforces a policy, around the fixed part in proxy/squid.conf. It holds the credentials. */
export function renderSquidConfig(policy: EgressPolicy, site: ProxyInstance): string {
  const checked = z.object({ policy: egressPolicySchema, site: siteSchema }).safeParse({ policy, site });
  if (!checked.success) {
    const paths = checked.error.issues.map(({ path }) => path.join("."));
    throw new SandboxError("these rules cannot be given to the proxy", { detail: `Not valid: ${paths.join(", ")}` });
  }
  // Where a port is allowed for both schemes, a tunnel to it is taken for TLS.
  const targets = planTargets(policy).sort((a, b) => b.scheme.length - a.scheme.length);
  const lines = targets.map((target, index) => targetLines(target, `t${index}`));
  const section = (name: keyof TargetLines) => lines.flatMap((target) => target[name]);
  const webhooks = webhookLines(policy, site.runnerToken);
  const pushes = section("pushes");

  return [
    `http_port ${"proxyAddress" in site ? site.proxyAddress : "0.0.0.0"}:${PROXY_PORT} ssl-bump tls-cert=/var/lib/proxy/ca.crt tls-key=/var/lib/proxy/ca.key`,
    ...sourceLines(site),
    ...webhooks.beforeLog,
    "include /etc/proxy/squid.conf",
    `reply_header_add X-Revision ${site.revision} self`,
    `acl runner_token req_header Proxy-Authorization ^Bearer.${site.runnerToken}$`,
    // git can only log in to a proxy with a name and a password.
    `acl runner_token req_header Proxy-Authorization ^Basic.${btoa(runnerLogin(site.runnerToken))}$`,
    ...section("acls"),
    ...webhooks.access,
    "http_access deny CONNECT runner_token mark_runner !all",
    ...section("access"),
    "http_access deny CONNECT refuse_host",
    "http_access deny in_inspected deny_protocol",
    "http_access deny deny_host",
    ...webhooks.beforeHello,
    ...section("beforeHello"),
    // A certificate made before the client's hello would lack an identifier that Python insists on.
    "ssl_bump peek step1",
    "ssl_bump terminate keep_sni !all",
    ...section("afterHello"),
    "ssl_bump terminate refuse_sni",
    ...section("headers"),
    ...(pushes.length > 0 ? [...ICAP_SETTINGS, ...pushes] : []),
    ...(policy.parent ? parentLines(policy.parent) : []),
    "",
  ].join("\n");
}

/** Defines `agent`, the members, and `self`, the proxy's own health check. */
function sourceLines(site: ProxyAddresses): string[] {
  if ("memberAddresses" in site) {
    return [`acl agent src ${site.memberAddresses.join(" ")}`, `acl self src ${site.proxyAddress}`];
  }
  const options = "ttl=5 negative_ttl=0 children-max=4 children-startup=1 queue-size=4096";
  return [
    `external_acl_type member ${options} %>a /usr/bin/perl ${site.memberHelper}`,
    "acl agent external member",
    "acl self src 127.0.0.1",
  ];
}

/**
 * The runner's tunnels to its webhooks, by the section of the config. They are never read or logged, whatever other
 * rules say of their hosts, and may lead to a private address: the user alone chooses them.
 */
function webhookLines({ webhooks = [] }: EgressPolicy, runnerToken: string) {
  return {
    beforeLog: ["acl notifier note notifier", "access_log none notifier"],
    access: [
      `acl notifier_token req_header Proxy-Authorization ^${NOTIFIER_SCHEME}.${runnerToken}$`,
      "acl mark_notifier annotate_client notifier=1",
      "http_access deny CONNECT notifier_token mark_notifier !all",
      ...webhooks.flatMap(({ host, port }, index) => [
        `acl w${index}_host dstdom_regex -n -i ${hostRegex(host)}`,
        `acl w${index}_port port ${port}`,
        `http_access allow CONNECT notifier w${index}_port w${index}_host`,
      ]),
      "http_access deny notifier refuse_host",
    ],
    beforeHello: ["ssl_bump splice step1 notifier"],
  };
}

function parentLines({ host, port, tls, login, directDomains, directRanges }: Parent): string[] {
  const options = [
    "no-query no-digest no-netdb-exchange default",
    tls && "tls tls-cafile=/run/proxy/origins.pem tls-capath=/etc/ssl/certs",
    login && `login=${percentEncode(login.user)}:${percentEncode(login.password)}`,
  ];
  const domains = directDomains.flatMap((domain) => [hostRegex(domain), hostRegex(`*.${domain}`)]);
  return [
    `cache_peer ${host} parent ${port} 0 ${options.filter(Boolean).join(" ")}`,
    ...domains.map((regex) => `acl direct_domain dstdom_regex -n -i ${regex}`),
    ...directRanges.map((range) => `acl direct_range dst ${range}`),
    ...(domains.length > 0 ? ["always_direct allow direct_domain"] : []),
    ...(directRanges.length > 0 ? ["always_direct allow direct_range"] : []),
    "never_direct allow all",
  ];
}

function percentEncode(text: string): string {
  return Buffer.from(text).toString("hex").replace(/../g, "%$&");
}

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
  return tarOf(Object.entries(files).map(([name, content]) => ({ name, content, mode: 0o600 })));
}
