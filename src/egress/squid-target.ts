import { isAddress, isWildcard } from "./host.js";
import type { Grant } from "./policy.js";
import type { Target } from "./targets.js";

/** One target's lines, by the section of the config that each belongs in. */
export type TargetLines = Record<"acls" | "access" | "beforeHello" | "afterHello" | "headers" | "pushes", string[]>;

/** Where the proxy holds a host's credential, the agent cannot bring one of its own. */
const AUTH_HEADERS = ["Authorization", "X-Api-Key", "Api-Key", "X-Auth-Token", "Private-Token", "Cookie"];

const CHECK_PUSH_PORT = 1344;

export function targetLines(target: Target, id: string): TargetLines {
  const except = target.except.map(hostRegex);
  // Regular expressions, because Squid's domain lists fail on overlaps and honour a * in the client's own SNI.
  const acls = [
    `acl ${id}_host dstdom_regex -n -i ${hostRegex(target.host)}`,
    `acl ${id}_sni ssl::server_name_regex --client-requested -i ${hostRegex(target.host)}`,
    ...except.map((regex) => `acl ${id}_other_host dstdom_regex -n -i ${regex}`),
    ...except.map((regex) => `acl ${id}_other_sni ssl::server_name_regex --client-requested -i ${regex}`),
    `acl ${id}_port port ${target.port}`,
    `acl ${id}_enter annotate_client tunnel=${id}`,
    `acl ${id}_tunnel note tunnel ${id}`,
    ...target.grants.flatMap((grant, index) => grantAcls(grant, `${id}_g${index}`)),
  ];
  const named = (by: string) => words(`${id}_${by}`, except.length > 0 && `!${id}_other_${by}`);
  const who = target.grants.every((grant) => grant.runnerOnly) && "runner";
  const destination = words(`${id}_port`, named("host"), who);
  // The address comes last, so that no name is looked up unless it is allowed.
  const mayBePrivate = target.grants.some((grant) => grant.private);
  const tunnel = [
    ...(mayBePrivate ? [] : [`http_access deny CONNECT ${destination} private refuse_private`]),
    `http_access allow CONNECT ${destination} ${id}_enter`,
  ];

  if (target.scheme === "http") {
    // Node reaches even a plain host by CONNECT. What it then sends is no TLS, so it can only be tunnelled.
    const plain = `!CONNECT http ${destination}`;
    return {
      acls,
      access: [...(target.inspected ? [] : tunnel), ...requestLines(target, id, plain)],
      beforeHello: target.inspected ? [] : [`ssl_bump splice step1 ${id}_tunnel mark_plain`],
      afterHello: [],
      headers: headerLines(target, id, plain, plain),
      pushes: pushLines(target, id),
    };
  }
  // A client names no server when it connects to an address.
  const hello = `${id}_tunnel ${isAddress(target.host) ? "no_sni" : `!no_sni ${named("sni")}`}`;
  const inside = `https ${id}_tunnel ${destination}`;
  return {
    acls,
    access: [...tunnel, ...(target.inspected ? requestLines(target, id, inside) : [])],
    beforeHello: [],
    afterHello: [target.inspected ? `ssl_bump bump ${hello} mark_inspected` : `ssl_bump splice ${hello}`],
    headers: headerLines(target, id, inside, `${id}_tunnel`),
    pushes: pushLines(target, id),
  };
}

function grantAcls({ methods, paths, credential }: Grant, id: string): string[] {
  return [
    methods && `acl ${id}_method method ${methods.join(" ")}`,
    paths && `acl ${id}_path external path ${paths.join(" ")}`,
    credential && `acl ${id}_earn annotate_transaction ${id}=1`,
    credential && `acl ${id}_earned note ${id}`,
    credential?.replacesOnly && `acl ${id}_asked req_header ${credential.header} .`,
  ].filter((line) => typeof line === "string");
}

function requestLines({ grants }: Target, id: string, scope: string): string[] {
  const lines = grants.map((grant, index) => {
    const own = `${id}_g${index}`;
    const match = words(
      scope,
      grant.runnerOnly && "runner",
      grant.methods && `${own}_method`,
      grant.paths && `${own}_path`,
      !grant.private && "!private",
    );
    // A request may earn several credentials, so those lines only leave a note: `!all` keeps them from deciding.
    return grant.credential
      ? { note: [`http_access deny ${match} ${own}_earn !all`], allow: `http_access allow ${scope} ${own}_earned` }
      : { note: [], allow: `http_access allow ${match}` };
  });
  return [
    ...lines.flatMap(({ note }) => note),
    ...lines.map(({ allow }) => allow),
    ...(grants.some((grant) => grant.private) ? [] : [`http_access deny ${scope} private deny_private`]),
    `http_access deny ${scope} deny_request`,
  ];
}

/** Credentials are added within `scope`, and the agent's own are dropped from `everyRequest` to the target. */
function headerLines({ grants }: Target, id: string, scope: string, everyRequest: string): string[] {
  const credentials = grants.flatMap(({ credential }, index) =>
    credential ? [{ ...credential, name: credential.header.toLowerCase(), own: `${id}_g${index}` }] : [],
  );
  if (credentials.length === 0) return [];
  const stripped = new Set([...AUTH_HEADERS.map((name) => name.toLowerCase()), ...credentials.map(({ name }) => name)]);
  return [
    ...[...stripped].map((name) => `request_header_access ${name} deny ${everyRequest}`),
    ...credentials.map(({ header, name, value, own, replacesOnly }, index) => {
      const earlier = credentials.slice(0, index).filter((other) => other.name === name);
      const conditions = words(
        scope,
        `${own}_earned`,
        replacesOnly && `${own}_asked`,
        ...earlier.map((other) => `!${other.own}_earned`),
      );
      return `request_header_add ${header} ${quote(value)} ${conditions}`;
    }),
  ];
}

/** Has proxy/bin/check-push read each push that may write only one ref. */
function pushLines({ grants }: Target, id: string): string[] {
  return grants.flatMap(({ onlyRef }, index) => {
    const own = `${id}_g${index}`;
    if (!onlyRef) return [];
    return [
      `icap_service ${own} reqmod_precache icap://127.0.0.1:${CHECK_PUSH_PORT}/${onlyRef} bypass=off`,
      `adaptation_access ${own} allow ${own}_earned`,
    ];
  });
}

/** Squid reads a header's value as a log format. */
function quote(value: string): string {
  return `"${value.replaceAll("%", "%%").replace(/["\\]/g, "\\$&")}"`;
}

export function hostRegex(host: string): string {
  const literal = (name: string) => name.replaceAll(".", "\\.");
  return isWildcard(host) ? `^([a-z0-9_-]+\\.)+${literal(host.slice(2))}$` : `^${literal(host)}$`;
}

function words(...parts: (string | false | undefined)[]): string {
  return parts.filter(Boolean).join(" ");
}
